// uses file_sender.js
function mount(root, send) {
  let state
  const download = fileDownload(send, () => showFiles())
  const sections = h("div.row.sections", {role: "group", ariaLabel: "What to show"})
  const name = h("span.name.clip.grow"), files = h("span.row"), error = h("p.error", {role: "alert"})
  const close = h("button", {onclick: () => send(["close"])}, "Close model")
  const use = h("input", {type: "checkbox", onchange: () => send(["labels", use.checked])})
  const labels = h("label.row", {title: "Start from the distance that the method at the side learns. Marks add to it."},
    use, "Use the labels")
  const pool = h("button", {onclick: () => send(["pool", !state.pooling])}, "Pool the room's marks")
  root.append(h("div.row.tools", {}, sections, name, h("span.row.actions", {}, labels, pool, close, files)), error)

  const showFiles = () =>
    resize(files, state.downloads.length, () => h("button")).forEach((button, i) => {
      const [key, title] = state.downloads[i]
      write(button, title)
      button.onclick = () => download.active || download.start(key)
      button.ariaDisabled = download.active
    })

  return (next, piece) => {
    if (next.error && !state?.error) download.forget()
    state = next
    if (piece) download.take(piece)
    resize(sections, next.sections.length, () => h("button")).forEach((button, i) => {
      const [key, title] = next.sections[i]
      write(button, title)
      button.onclick = () => send(["section", key])
      button.ariaPressed = key === next.section
    })
    write(name, [next.name, next.count && `${next.count.toLocaleString("en")} items`].filter(Boolean).join(" · "))
    const searching = next.section === "search"
    labels.hidden = next.labels === null || !searching
    use.checked = Boolean(next.labels)
    pool.hidden = next.pooling === null || !searching
    pool.ariaPressed = Boolean(next.pooling)
    close.hidden = !next.opened
    write(error, next.error)
    error.hidden = !next.error
    showFiles()
  }
}
