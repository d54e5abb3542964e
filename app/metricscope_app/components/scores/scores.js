function scoreRow(name, titles, last) {
  const split = h("b"), count = h("small")
  const tiles = titles.map(([title, help]) => {
    const parts = {value: h("b.value"), gain: h("span.gain"), plain: h("small")}
    const figures = h("div.figures", {}, parts.value, h("div.against", {}, parts.gain, parts.plain))
    return {...parts, element: h("div.tile", {title: help}, h("small.clip", {}, title), figures)}
  })
  const element = h(`div.scores.${name}`, {},
    h("div.split", {}, split, count), ...tiles.map((tile) => tile.element), last)
  const show = (row) => {
    write(split, row?.split ?? "Validation")
    write(count, row?.count ?? "")
    tiles.forEach(({value, gain, plain}, i) => {
      const score = row?.tiles[i]
      write(value, score?.value ?? "–")
      write(gain, score?.gain ?? "")
      write(plain, score ? `plain ${score.plain}` : "")
      gain.classList.toggle("better", Boolean(score?.better))
    })
  }
  return {element, show}
}

function mount(root, send) {
  const button = h("button", {
    title: "Score this step on items that nothing was fitted or chosen on",
    onclick: () => send(["test"]),
  }, "Score on test")
  const copies = h("small.copies")
  let validation, test, shownTitles
  return (now, titles) => {
    if (shownTitles !== titles) {
      shownTitles = titles
      validation = scoreRow("validation", titles, button)
      test = scoreRow("test", titles, h("small", {}, "Do not choose settings by these."))
      root.replaceChildren(validation.element, test.element, copies)
    }
    validation.show(now.validation)
    test.element.hidden = !now.test
    if (now.test) test.show(now.test)
    write(copies, now.copies)
    button.disabled = now.testing || !now.validation
  }
}
