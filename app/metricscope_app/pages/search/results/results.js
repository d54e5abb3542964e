// uses item_cards.js
// uses teaching.js
const CALM = matchMedia("(prefers-reduced-motion: reduce)")

function neighbourCard(mark, pick) {
  const card = h("li.neighbour", {}, h("span.rank"), h("span.moved"), itemFace(pick))
  card.judge = (alike) => mark(card.item, card.mark === alike ? null : alike)
  card.append(judgeButtons(card.judge))
  return card
}

function showNeighbour(card, now, rank, isAfter, faces) {
  const [place, moved, face, {children: [alike, different]}] = card.children
  Object.assign(card, {item: now.item, mark: now.mark})
  Object.assign(card.dataset, {item: now.item, mark: now.mark, right: now.right})
  card.ariaLabel = `${rank}. ${now.text || now.label || now.name}`
  faces.show(face, now)
  write(place, rank)
  place.title = `Distance ${now.distance}`
  const gain = isAfter ? now.other - rank : rank - now.other
  write(moved, gain ? `${gain > 0 ? "↑" : "↓"}${Math.abs(gain).toLocaleString("en")}` : "")
  moved.className = `moved ${gain > 0 ? "up" : "down"}`
  moved.title = `Rank ${now.other} ${isAfter ? "before" : "after"} learning`
  alike.ariaPressed = now.mark === true
  different.ariaPressed = now.mark === false
}

/** Each item keeps its card, which glides to its new place. If the card in focus leaves, the focus stays in its place. */
function arrange(list, cards, make, glide) {
  const old = [...list.children], byItem = new Map(old.map((card) => [card.item, card]))
  const wanted = cards.map(({item}) => byItem.get(item) ?? make())
  if (wanted.length === old.length && wanted.every((card, i) => card === old[i])) return wanted
  const focused = list.getRootNode().activeElement, holder = old.find((card) => card.contains(focused))
  const from = new Map(glide ? old.map((card) => [card, [card.offsetLeft, card.offsetTop]]) : [])
  list.replaceChildren(...wanted)
  if (holder) {
    const heir = wanted.includes(holder) ? holder : wanted[Math.min(old.indexOf(holder), wanted.length - 1)]
    counterpart(focused, holder, heir)?.focus({preventScroll: true})
  }
  if (glide) queueMicrotask(() => wanted.forEach((card) => {
    const [x, y] = from.get(card) ?? []
    const start = from.has(card) ? {translate: `${x - card.offsetLeft}px ${y - card.offsetTop}px`} : {opacity: 0}
    card.animate([start, {translate: "0 0", opacity: 1}], {duration: 260, easing: "ease-out"})
  }))
  return wanted
}

/** The button of another card that does what this one does in its own. */
function counterpart(button, card, other) {
  return other?.querySelectorAll("button")[[...card.querySelectorAll("button")].indexOf(button)]
}

function onKey(event, send) {
  if (event.ctrlKey || event.metaKey || event.altKey) return
  const key = event.key.toLowerCase(), card = event.target.closest(".neighbour, .next")
  if (key === "u") send(["undo"])
  else if (card && (key === "a" || key === "d")) event.repeat || card.judge(key === "a")
  else if (card?.item !== undefined && key.startsWith("arrow")) {
    const cards = [...card.parentElement.children]
    const across = cards.filter((other) => other.offsetTop === cards[0].offsetTop).length
    const step = {arrowleft: -1, arrowright: 1, arrowup: -across, arrowdown: across}[key]
    counterpart(event.target, card, cards[cards.indexOf(card) + step])?.focus()
  } else return
  event.preventDefault()
}

function mount(root, send) {
  let asked, edition
  const faces = itemFaces(root, send), [panels, showTeaching] = teachingPanel(send, faces)
  const make = () => neighbourCard((item, alike) => send(["mark", asked, item, alike]), (item) => send(["pick", item]))
  const query = itemFace(), kind = h("small"), note = h("p.soft")
  const folder = h("input", {type: "file", name: "photos", hidden: true, webkitdirectory: true})
  folder.onchange = () => (lendPhotos(edition, [...folder.files]), (folder.value = ""))
  const title = "A saved model holds no photos. Choose their folder to see them. Nothing is uploaded."
  const lender = h("div.lender", {}, h("button", {title, onclick: () => folder.click()}, "Show photos from a folder"), folder)
  const sides = ["After", "Before"].map((name) => {
    const title = h("h2"), about = h("span.about.clip.grow"), score = h("small.score"), list = h("ol")
    const element = h(`section.${name.toLowerCase()}`, {ariaLabel: `${name} learning`}, h("div.row", {}, title, about, score), list)
    return {name, element, title, about, score, list}
  })
  const asking = h("section.sheet.query", {ariaLabel: "Query"}, h("div.row", {}, h("h2.grow", {}, "Query"), kind), query, note, lender)
  const layout = h("div.layout", {onkeydown: (event) => onKey(event, send)},
    asking, h("div.sides", {}, ...sides.map((side) => side.element)), h("div.teaching", {}, ...panels))
  root.append(layout)

  return (now, parcel) => {
    if (edition !== now.about.edition) for (const {list} of sides) list.replaceChildren()
    const glide = asked === now.asked && !CALM.matches
    if (asked !== undefined && asked !== now.asked && layout.getBoundingClientRect().top < 0) layout.scrollIntoView()
    asked = layout.dataset.asked = now.asked
    edition = now.about.edition
    faces.begin(now.about, parcel)
    faces.show(query, now.query)
    write(kind, now.query.kind)
    write(note, now.note)
    lender.hidden = !now.about.lacks_photos
    layout.classList.toggle("stale", now.stale)
    sides.forEach((side, i) => {
      const cards = now.sides[i], unlearned = i === 0 && !now.titles[0]
      write(side.title, unlearned ? "Nearest" : `${side.name} learning`)
      write(side.about, unlearned ? `by ${now.titles[1]}` : now.titles[i])
      const judged = cards.length && cards[0].right !== null
      write(side.score, judged ? `${cards.filter((card) => card.right).length} of ${cards.length} share its label` : "")
      arrange(side.list, cards, make, glide).forEach((card, j) => showNeighbour(card, cards[j], j + 1, i === 0, faces))
    })
    // With nothing learned, the two lists are the same.
    sides[1].element.hidden = !now.titles[0]
    showTeaching(now.teaching)
    faces.paint()
  }
}
