function mount(root, send) {
  return ([rows, open]) => {
    const make = (i) =>
      h("button.row", {onclick: () => send(["open", rows[i][0]])}, h("b", {}, `${i + 1}`), h("span.grow"), h("i"))
    resize(root, rows.length, make).forEach((button, i) => {
      const [name, title, done] = rows[i]
      write(button.children[1], title)
      write(button.children[2], done ? "✓" : "")
      button.ariaPressed = name === open
    })
  }
}
