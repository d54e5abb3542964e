// uses item_cards.js
// uses smaller_photos.js
const PIECE = 4_000_000 // as on the Your data page

/** Sends files as one stream. Each piece waits until the last one is stored. */
function fileStream(send, complain) {
  let sending = null
  return {
    offer(files, {most, remedy}) {
      const stream = new Blob(files)
      if (stream.size > most) return complain(`This upload is larger than the limit of ${most / 1e6} MB. ${remedy}`)
      if (!files.length) return
      complain("")
      sending = {ticket: Math.random(), stream, offset: -1}
      send(["begin", sending.ticket, files.map((file) => [file.name, file.size])])
    },
    carryOn([ticket, offset]) {
      if (ticket !== sending?.ticket || offset === null || offset === sending.offset) return
      sending.offset = offset
      const unreadable = () => (send(["cancel"]), complain("The browser could not read that. Choose files, not a folder."))
      sending.stream.slice(offset, offset + PIECE).arrayBuffer()
        .then((piece) => send(["piece", ticket, offset, piece]), unreadable)
    },
  }
}

function mount(root, send, view) {
  let state, complaint = ""
  const faces = itemFaces(root, send), stream = fileStream(send, (text) => ((complaint = text), showStatus()))
  const scaler = photoScaler(() => showStatus())
  const offer = async (files) => stream.offer((await scaler.run([...files], state.photo_side)) ?? [], state.limit)
  const chooser = (kind, properties) => {
    const onchange = () => (offer(input.files), (input.value = ""))
    const input = h("input", {type: "file", hidden: true, onchange, ...properties})
    return [h(kind, {onclick: () => input.click()}), input]
  }
  const text = h("input.grow", {type: "text", enterKeyHint: "search", ariaLabel: "Your query", dir: "auto"})
  const form = h("form.row.grow", {}, text, h("button.primary", {}, "Find"))
  form.onsubmit = (event) => (event.preventDefault(), (complaint = ""), send(["type", text.value]))
  const [drop, dropped] = chooser("button.dropper", {name: "query"})
  const [open, opened] = chooser("button", {accept: ".msmodel", name: "model"})
  write(open, "Open a model")
  const filter = h("input.grow", {type: "text", ariaLabel: "Filter", placeholder: "Filter by name, label or text"})
  filter.oninput = () => send(["browse", filter.value])
  const browse = h("button", {onclick: () => send(["browse", state.list ? null : filter.value])}, "Browse")
  const random = h("button", {onclick: () => send(["pick"])}, "Random")
  const entry = h("div.row.entry", {}, form, drop, h("span.row.ways", {}, browse, random, open), dropped, opened)

  const pick = (item) => (send(["pick", item]), browse.focus())
  const [pages, showPages] = pager((page) => send(["page", page])), count = h("small"), items = h("div.items")
  const list = h("section.sheet", {ariaLabel: "Items"}, h("div.row", {}, filter, count, pages), items)
  list.onkeydown = (event) => event.key === "Escape" && (send(["browse", null]), browse.focus())
  const doing = h("span.busy.clip"), cancel = h("button.chip", {onclick: () => (scaler.stop(), send(["cancel"]))}, "Cancel")
  const status = h("div.row.status", {role: "status"}, doing, cancel), error = h("p.error", {role: "alert"})
  root.append(entry, status, error, list)

  // A file may be let go anywhere on the page, so long as this part of it is on show.
  const takes = (event) => entry.offsetParent && event.dataTransfer.types.includes("Files")
  const page = view.root.el
  page.addEventListener("dragover", (event) => {
    if (takes(event)) event.preventDefault(), event.stopPropagation(), entry.classList.add("over")
  })
  page.addEventListener("dragleave", () => entry.classList.remove("over"))
  page.addEventListener("drop", (event) => {
    entry.classList.remove("over")
    if (takes(event)) event.preventDefault(), offer(event.dataTransfer.files)
  })

  const showStatus = () => {
    write(doing, `${scaler.doing || state.doing}…`)
    write(error, complaint || state.error)
    error.hidden = !error.textContent
    status.hidden = !(scaler.doing || state.doing)
    status.classList.toggle("floating", !entry.hidden)
    cancel.hidden = !(scaler.doing || state.stoppable)
  }
  return (next, parcel) => {
    if (next.doing) complaint = ""
    const opening = next.list && state && !state.list
    state = next
    stream.carryOn(next.upload)
    entry.hidden = !next.entry
    list.hidden = !next.list
    showStatus()
    if (!next.entry) return
    const {prompt, noun, several} = next.entry
    dropped.multiple = Boolean(several)
    form.hidden = !prompt
    text.placeholder = prompt ?? ""
    drop.hidden = !noun
    drop.classList.toggle("wide", !prompt)
    write(drop, prompt ? `Choose ${noun}` : `Drop ${noun} here, or choose one`)
    browse.ariaPressed = Boolean(next.list)
    faces.begin(next.about, parcel)
    resize(items, next.list?.cards.length ?? 0, () => itemFace(pick)).forEach((face, i) => faces.show(face, next.list.cards[i]))
    if (next.list) {
      list.dataset.words = next.list.words
      showPages(next.list.page)
      write(count, `${next.list.count.toLocaleString("en")} found`)
    }
    if (opening && !matchMedia("(pointer: coarse)").matches) filter.focus()
    faces.paint()
  }
}
