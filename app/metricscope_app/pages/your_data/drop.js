// uses smaller_photos.js
const PIECE = 4_000_000 // well below the size at which a server or Jupyter drops the connection

function sizeText(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3)
  return `${+(bytes / 1000 ** power).toPrecision(3)} ${["bytes", "kB", "MB", "GB"][power]}`
}

/** [path, File] for each file under a dropped file or folder. */
async function walk(entry) {
  const ask = (owner, method) => new Promise((done, fail) => owner[method](done, fail))
  if (entry.isFile) return [[entry.fullPath.slice(1), await ask(entry, "file")]]
  const reader = entry.createReader(), inside = []
  for (let some; (some = await ask(reader, "readEntries")).length; ) inside.push(...some)
  return (await Promise.all(inside.map(walk))).flat()
}

function mount(root, send) {
  // All the files of a drop travel as one stream. Each piece waits until the last one is stored.
  let state, sending = null
  const complain = (text) => (write(error, text), (error.hidden = !text))
  const unreadable = () => {
    sending = null
    send(["cancel"])
    complain("The browser could not read the files. Close any program that uses them, and try again.")
  }
  const scaler = photoScaler(() => showStatus())
  const offer = async (given) => {
    const files = await scaler.run(given.map(([, file]) => file), state.photo_side)
    if (!files) return
    const stream = new Blob(files), {size, count} = state.limits
    if (stream.size > size.most) {
      complain(`This upload has ${sizeText(stream.size)}, and the limit is ${sizeText(size.most)}. ${size.remedy}`)
    } else if (files.length > count.most) {
      complain(`This upload has ${files.length} files, and the limit is ${count.most}. ${count.remedy}`)
    } else if (files.length) {
      complain("")
      sending = {ticket: Math.random(), stream, offset: -1}
      send(["begin", sending.ticket, files.map((file, i) => [given[i][0], file.size])])
    }
  }
  const carryOn = ({ticket, progress}) => {
    if (ticket !== sending?.ticket) return
    if (!progress) return void (sending = null)
    const [offset, size] = progress
    if (offset === sending.offset || (offset === size && size > 0)) return
    sending.offset = offset
    sending.stream.slice(offset, offset + PIECE).arrayBuffer()
      .then((piece) => send(["piece", ticket, offset, piece]), unreadable)
  }

  const named = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, file])
  const chooser = (text, properties) => {
    const onchange = () => (offer(named(input.files)), (input.value = ""))
    const input = h("input", {type: "file", hidden: true, onchange, ...properties})
    return [h("button", {onclick: () => input.click()}, text), input]
  }
  const title = h("h2"), limit = h("small")
  const hint = h("p", {},
    "A folder or zip of photos, a table of measurements or sentences (CSV, Excel), or arrays " +
    "(NumPy, MATLAB). Labels are optional: a column, a folder for each class, or a second file.")
  const zone = h("div.zone", {}, title, hint, h("div.row", {},
    ...chooser("Choose files", {multiple: true}), ...chooser("Choose a folder", {webkitdirectory: true})), limit)
  zone.ondragover = (event) => (event.preventDefault(), event.stopPropagation(), zone.classList.add("over"))
  zone.ondragleave = () => zone.classList.remove("over")
  zone.ondrop = (event) => {
    event.preventDefault()
    zone.classList.remove("over")
    const {items, files} = event.dataTransfer, entries = [...items].map((item) => item.webkitGetAsEntry())
    if (!entries.some((entry) => entry?.isDirectory)) return offer(named(files))
    Promise.all(entries.filter(Boolean).map(walk)).then((found) => offer(found.flat()), unreadable)
  }

  const awaited = h("p.awaited"), error = h("p.error", {role: "alert", hidden: true})
  const files = h("div.row.files"), doing = h("span"), bar = h("progress.grow")
  const cancel = h("button", {onclick: () => (scaler.stop(), send(["cancel"]))}, "Cancel")
  const status = h("div.row.status", {role: "status"}, doing, bar, cancel)
  const again = h("button", {onclick: () => send(["read"])}, "Read the files")
  const unread = h("span.row", {}, h("span.soft", {role: "status"}, "Not read yet"), again)
  root.append(awaited, zone, error, h("div.row.below", {}, files, status, unread))

  const showStatus = () => {
    write(doing, `${scaler.doing || state.doing}…`)
    status.hidden = !(scaler.doing || state.doing)
  }
  return (next) => {
    if (next.error !== state?.error || next.ticket !== state.ticket) complain(next.error)
    if (JSON.stringify(next.entries) !== JSON.stringify(state?.entries)) {
      files.replaceChildren(...next.entries.map(([name, size]) => h("span.row.file", {},
        h("span.clip", {title: name}, name), h("small", {}, sizeText(size)),
        h("button", {ariaLabel: `Remove ${name}`, onclick: () => send(["remove", name])}, "×"))))
    }
    if (!state && next.progress) { // the page that was sending these files is gone
      send(["cancel"])
      complain("The upload was interrupted. Drop the files again.")
    }
    carryOn((state = next))
    const some = next.entries.length > 0
    zone.classList.toggle("small", some)
    write(title, next.adds ? "Drop more files of this data set" : some ? "Drop another data set" : "Drop your files here")
    const scaled = next.photo_side ? ", once large photos have been scaled down" : ""
    write(limit, `Up to ${sizeText(next.limits.size.most)}${scaled}. Other visitors cannot see them, and they are deleted when you leave.`)
    write(awaited, `This link was made with ${next.awaited}. A link holds settings but no data, so drop the same files again.`)
    if (next.progress?.[1]) bar.value = next.progress[0] / next.progress[1]
    else bar.removeAttribute("value")
    awaited.hidden = !next.awaited
    showStatus()
    unread.hidden = !next.unread
  }
}
