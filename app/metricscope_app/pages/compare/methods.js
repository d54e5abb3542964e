function mount(root, send) {
  let names = []
  const chips = h("div.row.chips"), about = h("small")
  const choose = (text, which) => h("button.chip", {onclick: () => send(["choose", which()])}, text)
  root.append(
    h("div.row", {}, h("h2.grow", {}, "Methods to compare"), choose("All", () => names), choose("Clear", () => [])),
    chips, about)
  return ({data, methods}) => {
    names = methods.map(([name]) => name)
    write(about, `Each method is tuned and fitted on the same splits of ${data}, then scored once on the ` +
      "test items. The data and the split are those at the side; the live run's settings play no part.")
    resize(chips, methods.length, (i) => h("button", {onclick: () => send(["toggle", names[i]])}))
      .forEach((chip, i) => {
        write(chip, methods[i][1])
        chip.ariaPressed = methods[i][2]
      })
  }
}
