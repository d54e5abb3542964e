function mount(root, send) {
  const text = h("p.text"), tries = h("div.tries"), note = h("small.grow")
  const next = h("button.chip.next", {onclick: () => send(["next"])})
  root.append(h("header.row", {}, h("h2", {}, "Takeaway"), note, next), text, tries)
  return (now) => {
    write(text, now.text)
    write(note, now.changed ? "These figures are for the lesson's own setting." : "")
    write(next, `Next: ${now.next} ›`)
    next.hidden = !now.next
    const row = (i) => h("div.row", {}, h("button.chip", {onclick: () => send(["try", i])}, "Try"), h("span"))
    resize(tries, now.tries.length, row).forEach(({children: [button, words]}, i) => {
      write(words, now.tries[i][0])
      Object.assign(button, {ariaPressed: now.tries[i][1], ariaLabel: `Try: ${now.tries[i][0]}`})
    })
  }
}
