function scoreRow(name, titles, last) {
  const split = h("b"), count = h("small")
  const tiles = titles.map(([title, help]) => {
    const parts = {value: h("b.value"), against: h("div.against")}
    const figures = h("div.figures", {}, parts.value, parts.against)
    return {...parts, element: h("div.tile", {title: help}, h("small.clip", {}, title), figures)}
  })
  const element = h(`div.scores.${name}`, {},
    h("div.split", {}, split, count), ...tiles.map((tile) => tile.element), last)
  const show = (row) => {
    write(split, row?.split ?? "Validation")
    write(count, row?.count ?? "")
    tiles.forEach(({value, against}, i) => {
      const references = row?.tiles[i].against ?? []
      write(value, row?.tiles[i].value ?? "–")
      resize(against, references.length, () => h("div", {}, h("span.gain"), h("small"))).forEach((line, j) => {
        const [gain, plain] = line.children
        write(gain, references[j].gain)
        write(plain, `${references[j].name} ${references[j].plain}`)
        gain.classList.toggle("better", references[j].better)
      })
    })
  }
  return {element, show}
}

function mount(root, send) {
  const button = h("button", {
    title: "Score this step on items that nothing was fitted or chosen on",
    onclick: () => send(["test"]),
  }, "Score on test")
  const notes = h("small.notes")
  let validation, test, shownTitles
  return (now, titles) => {
    if (shownTitles !== titles) {
      shownTitles = titles
      validation = scoreRow("validation", titles, button)
      test = scoreRow("test", titles, h("small", {}, "Do not choose settings by these."))
      root.replaceChildren(validation.element, test.element, notes)
    }
    validation.show(now.validation)
    test.element.hidden = !now.test
    if (now.test) test.show(now.test)
    write(notes, now.notes)
    button.disabled = now.testing || !now.validation
  }
}
