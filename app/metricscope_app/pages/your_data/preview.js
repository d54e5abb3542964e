const count = (number) => number.toLocaleString("en")

/** The first rows. A box above each column says whether it is a feature. */
function firstRows({columns, rows, hidden}, send) {
  const kind = (j) => ({feature: "", "left out": ".out"})[columns[j][1]] ?? ".role"
  const head = columns.map(([name, use], j) => {
    const onchange = () => send(["use", name, box.checked])
    const box = h("input", {type: "checkbox", checked: use === "feature", ariaLabel: `Use ${name} as a feature`, onchange})
    return h(`th${kind(j)}`, {}, h("b.clip", {title: name}, name), h("label", {}, box, use))
  })
  const body = rows.map((row) => h("tr", {}, ...row.map((cell, j) => h(`td.clip${kind(j)}`, {title: cell}, cell))))
  const table = h("table", {}, h("thead", {}, h("tr", {}, ...head)), h("tbody", {}, ...body))
  const rest = hidden ? ` ${count(hidden)} columns in the middle are not shown.` : ""
  return [table, `The first rows. Tick a column to use it as a feature.${rest}`]
}

function mount(root, send) {
  const summary = h("h2.grow"), train = h("button.primary", {onclick: () => send(["train"])}, "Train on these data")
  const problem = h("div.row.problem", {role: "alert"}), classes = h("div.row.classes")
  const rows = h("div.rows"), caption = h("small"), pictures = h("div.pictures"), notes = h("ul")
  root.append(h("div.row", {}, summary, train), problem, classes, pictures, rows, caption, notes)

  return (found) => {
    root.classList.toggle("outdated", found.outdated)
    train.disabled = !found.ready
    if (found.outdated) return // what the visitor has just ticked stays ticked
    write(summary, found.summary)
    write(train, found.unlabelled ? "Search these items" : "Train on these data")
    problem.classList.toggle("question", found.answers.length > 0)
    problem.replaceChildren(h("span", {}, found.problem), ...found.answers.map(([option, value, text]) =>
      h("button.clip", {onclick: () => send(["set", option, value])}, text)))
    classes.replaceChildren(
      ...found.classes.map(([name, size]) => h("span.row", {}, h("bdi.clip", {title: name}, name), h("small", {}, count(size)))),
      ...(found.more ? [h("small", {}, `and ${count(found.more)} more`)] : []))

    pictures.style.setProperty("--sheet", found.sheet ? `url(${found.sheet.uri})` : "none")
    pictures.classList.toggle("texts", found.texts.length > 0)
    pictures.replaceChildren(...found.captions.map((text, i) => {
      if (found.texts.length) return h("div", {}, h("div.text", {dir: "auto"}, found.texts[i]), h("small.clip", {title: text}, text))
      const picture = h("div.picture")
      showCell(picture, found.sheet, i)
      return h("div", {}, picture, h("small.clip", {title: text}, text))
    }))

    const focused = rows.querySelector(":focus")?.ariaLabel
    const [table, about] = found.table ? firstRows(found.table, send) : ["", ""]
    rows.replaceChildren(table)
    for (const box of rows.querySelectorAll("input")) if (box.ariaLabel === focused) box.focus()
    write(caption, about)
    notes.replaceChildren(...found.notes.map((note) => h("li", {}, note)))
    for (const part of [problem, classes, pictures, rows, caption, notes]) part.hidden = !part.textContent
  }
}
