// uses pictures.js
function makeCell(send) {
  const cell = h("div.cell", {},
    h("button.picture", {onclick: () => send(["look", cell.item === cell.focused ? null : cell.item])}),
    h("span.label.clip"),
    h("button.distance", {onclick: () => send(["look", cell.query, cell.item])}))
  return cell
}

/** `right` is undefined for a query. */
function showItem(cell, query, [item, distance = "", right], now, pictures, learned) {
  const [picture, label, number] = cell.children
  const verdict = right === undefined ? "query" : now.unjudged && query === now.focus ? "unjudged" : right ? "right" : "wrong"
  const thumbnail = pictures.get(item)
  Object.assign(cell, {item, query, focused: verdict === "query" ? now.focus : null})
  if (cell.shown !== `${item} ${verdict}` || cell.thumbnail !== thumbnail) {
    Object.assign(cell, {shown: `${item} ${verdict}`, thumbnail, className: `cell ${verdict}`})
    picture.dataset.item = item
    const {uri, text, label: name = ""} = thumbnail ?? {}
    picture.style.backgroundImage = uri ? `url(${uri})` : ""
    label.replaceChildren(...(text ? [h("bdi.text", {}, text), " ", h("bdi.kind", {}, name)] : [name]))
    picture.title = picture.ariaLabel = `${text ? `${text} · ` : ""}${name} (${verdict})`
  }
  write(number, distance)
  number.disabled = !(learned && now.pair)
  number.classList.toggle("chosen", Boolean(learned && now.pair?.join() === `${query},${item}`))
}

function mount(root, send) {
  let page = 0
  const pictures = pictureStore(send)
  const turn = (by, name, sign) =>
    h("button.chip", {ariaLabel: name, onclick: () => send(["page", page + by])}, sign)
  const filters = h("span.row"), place = h("small"), rows = h("div.rows")
  const back = turn(-1, "Previous queries", "‹"), on = turn(1, "Next queries", "›")
  const empty = h("p.soft", {hidden: true}, "No query passes this filter at this step.")
  const tools = h("div.row.tools", {}, filters, back, place, on)
  const titles = h("div.line.titles")
  const note = h("small.note")
  root.append(tools, titles, rows, empty, note)
  const makeRow = () => h("div.line", {}, makeCell(send))
  let shownTitles

  /** The more pins there are, the fewer neighbours fit: of 12 in all, 8 in a narrow card or 6 on a phone. */
  const arrange = (pins, before) => {
    const sides = pins.length + 2, alone = pins.length === 0
    root.style.setProperty("--sides", sides)
    root.style.setProperty("--wide", Math.floor(12 / sides))
    root.style.setProperty("--narrow", Math.floor(8 / sides))
    root.style.setProperty("--phone", Math.floor(6 / sides))
    titles.replaceChildren(
      h("small", {}, "Query"),
      h("small", {}, alone ? `Before: ${before.replace("Plain", "plain")}` : before.replace(" distance", "")),
      ...pins.map(([letter, colour]) => h("small", {}, h("b.letter", {style: `--pin: ${colour}`}, letter), " Pinned")),
      h("small", {}, alone ? "After: learned distance" : "Live"))
    rows.replaceChildren()
  }

  return (now) => {
    pictures.add(now.pictures)
    write(note, now.note)
    root.classList.toggle("worded", now.worded)
    const names = Object.keys(now.filters)
    const chip = (i) => h("button.chip", {onclick: () => send(["filter", names[i]])})
    resize(filters, names.length, chip).forEach((button, i) => {
      write(button, `${names[i][0].toUpperCase()}${names[i].slice(1)} ${now.filters[names[i]].toLocaleString("en")}`)
      button.ariaPressed = names[i] === now.filter
    })
    tools.classList.toggle("opened", now.opened)
    if (shownTitles !== `${now.pins} ${now.before}`) arrange(now.pins, now.before)
    shownTitles = `${now.pins} ${now.before}`
    page = now.page[0]
    write(place, `${page + 1}/${now.page[1]}`)
    back.disabled = page === 0
    on.disabled = page + 1 === now.page[1]
    empty.hidden = now.filters[now.filter] > 0
    resize(rows, now.rows.length, makeRow).forEach((row, i) => {
      const [query, sides] = now.rows[i]
      row.classList.toggle("focus", i === 0 && now.focus !== null)
      showItem(row.children[0], query, [query], now, pictures, false)
      const kind = (side) => (side === 0 ? "before" : side + 1 < sides.length ? "pinned" : "after")
      resize(row, 1 + sides.length, (place) => h(`div.side.${kind(place - 1)}`))
      sides.forEach((found, side) => {
        const count = Math.min(found.length, now.worded ? 3 : Math.floor(12 / sides.length))
        resize(row.children[1 + side], count, () => makeCell(send)).forEach((cell, j) => {
          showItem(cell, query, found[j], now, pictures, kind(side) === "after")
          cell.classList.toggle("spare", j >= Math.floor(8 / sides.length))
          cell.classList.toggle("spare-on-phone", j >= Math.floor(6 / sides.length))
        })
      })
    })
  }
}
