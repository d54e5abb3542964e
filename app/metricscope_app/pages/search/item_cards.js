const PICTURES_AT_ONCE = 12
/** The photos of a saved model's items, which all views share. They never leave the browser. */
const LENT = (window.metricscopeLentPhotos ??= Object.assign(new EventTarget(), {files: new Map(), uris: new Map()}))

/** Show an edition's items by the files of a folder. An item's name is the end of its file's path. */
function lendPhotos(edition, files) {
  LENT.uris.forEach((uri) => URL.revokeObjectURL(uri))
  Object.assign(LENT, {edition, files: new Map(), uris: new Map()})
  const paths = files.map((file) => [file.webkitRelativePath.normalize().split("/"), file])
  // Of files with the same name, the one nearest the top is meant.
  for (const [parts, file] of paths.sort(([a], [b]) => b.length - a.length)) {
    parts.forEach((_, start) => LENT.files.set(parts.slice(start).join("/"), file))
  }
  LENT.dispatchEvent(new Event("change"))
}

function lentPhoto(name) {
  const file = LENT.files.get(name.normalize())
  if (file && !LENT.uris.has(file)) LENT.uris.set(file, URL.createObjectURL(file))
  return LENT.uris.get(file) ?? ""
}

/** Shows items, and fetches their pictures from base.py: each once, and a few at a time. */
function itemFaces(root, send) {
  let about = {}, ticket = null
  const isLent = () => about.lacks_photos && LENT.edition === about.edition
  const known = new Map()
  const paint = () => {
    const lacking = new Set()
    for (const picture of root.querySelectorAll(".photo[data-item]")) {
      const item = Number(picture.dataset.item), uri = known.get(item)
      if (uri === undefined) lacking.add(item)
      else if (picture.uri !== uri) showPhoto(picture, uri)
    }
    if (lacking.size && ticket === null) {
      send(["pictures", (ticket = Math.random()), [...lacking].slice(0, PICTURES_AT_ONCE)])
    }
  }
  LENT.addEventListener("change", () => {
    faces.begin(about)
    for (const face of root.querySelectorAll(".face")) if (face.card) faces.show(face, face.card)
  })
  const faces = {
    paint,
    /** Call this first with each content, and `paint` last. */
    begin(next, parcel) {
      if (about.edition !== next.edition) known.clear(), (ticket = null)
      about = next
      root.classList.toggle("worded", Boolean(about.worded) && !isLent())
      if (parcel && parcel[0] === ticket) {
        for (const [item, uri] of parcel[1]) known.set(item, uri)
        ticket = null
      }
    },
    /** A new item brings its own `picture`, and has no `item`. */
    show(face, card) {
      const [photo, words, caption] = face.children, wanted = `${about.edition} ${card.item}`
      const worded = root.classList.contains("worded") && !card.picture
      if (face.wanted !== wanted || card.item === undefined) showPhoto(photo, card.picture ?? "")
      if (isLent() && card.item !== undefined) showPhoto(photo, lentPhoto(card.name))
      Object.assign(face, {wanted, card, item: card.item, title: [card.text, card.label, card.name].filter(Boolean).join("\n")})
      face.dataset.item = card.item
      if (worded || isLent() || card.item === undefined) delete photo.dataset.item
      else photo.dataset.item = card.item
      photo.hidden = worded
      words.hidden = !worded
      write(words, card.text || card.name)
      write(caption, card.label || (worded && (!card.text || card.name[0] === "#") ? "" : card.name))
    },
  }
  return faces
}

function showPhoto(photo, uri) {
  photo.uri = uri
  photo.style.backgroundImage = uri && `url(${uri})`
  photo.classList.toggle("drawn", uri.startsWith("data:image/png"))
}

/** The element for `show`. With `pick`, it is a button that is given its item. */
function itemFace(pick) {
  const face = h(pick ? "button.face" : "div.face", {},
    h("span.photo"), h("span.words", {dir: "auto"}), h("span.caption.clip", {dir: "auto"}))
  if (pick) face.onclick = () => pick(face.item)
  return face
}

/** Buttons to go through the pages of a list. Returns [element, the function that updates it]. */
function pager(turn) {
  let page = 0
  const button = (by, name, sign) => h("button.chip", {ariaLabel: name, onclick: () => turn(page + by)}, sign)
  const back = button(-1, "Previous page", "‹"), on = button(1, "Next page", "›"), place = h("small")
  const element = h("span.row.pager", {}, back, place, on)
  return [element, ([now, count]) => {
    page = now
    write(place, `${now + 1}/${count}`)
    back.disabled = now === 0
    on.disabled = now + 1 === count
    element.hidden = count < 2
  }]
}
