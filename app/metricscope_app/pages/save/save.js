// uses file_sender.js
/** navigator.clipboard exists only on https and localhost, and a classroom's server is neither. */
function copyText(text) {
  const area = h("textarea", {value: text, readOnly: true, style: "position: fixed; opacity: 0"})
  document.body.append(area)
  area.select()
  const copied = document.execCommand("copy")
  area.remove()
  return copied
}

function mount(root, send) {
  let state
  const download = fileDownload(send, () => showStatus())
  const ask = (key) => {
    stopped.hidden = true
    download.start(key)
  }
  const showStatus = () => {
    write(doing, `${state.doing || "Downloading"}…`)
    if (download.fraction) bar.value = download.fraction
    else bar.removeAttribute("value")
    status.hidden = !download.active
    for (const button of list.querySelectorAll("button")) button.disabled = download.active
  }

  const heading = h("h2.clip"), note = h("p.soft"), error = h("p.error", {role: "alert"})
  const doing = h("span"), bar = h("progress.grow"), list = h("div")
  const stopped = h("p.soft", {hidden: true, role: "status"}, "Cancelled. Nothing was downloaded.")
  const cancel = h("button", {onclick: () => (download.finish(), (stopped.hidden = false))}, "Cancel")
  const status = h("div.row.status", {role: "status"}, doing, bar, cancel)
  const code = h("pre", {tabIndex: 0, ariaLabel: "Python script"}), copied = h("small", {role: "status"})
  const copy = h("button", {}, "Copy as Python")
  copy.onclick = () => {
    write(copied, copyText(code.textContent) ? "Copied" : "Select the script, and copy it yourself")
    copy.focus()
  }
  const cards = h("div.cards", {},
    h("section", {ariaLabel: "Downloads"}, list, h("div.news", {}, status, stopped, error)),
    h("section", {}, h("div.row", {}, h("h3.grow", {}, "A script that gives the same scores"), copied, copy), code))
  root.append(heading, note, cards)

  return (next, piece) => {
    if (JSON.stringify(next.downloads) !== JSON.stringify(state?.downloads)) {
      const row = ([key, title, about]) => h("div.row.download", {},
        h("button", {onclick: () => ask(key)}, title), h("span.soft", {}, about))
      list.replaceChildren(...next.downloads.flatMap(([name, rows]) => [h("h3", {}, name), ...rows.map(row)]))
    }
    if (next.script !== state?.script) write(copied, "")
    if (next.error && !state?.error) download.forget()
    state = next
    if (piece) download.take(piece)
    write(heading, next.heading)
    write(note, next.note)
    write(error, next.error ?? "")
    write(code, next.script ?? "")
    note.hidden = !next.note
    error.hidden = !next.error
    cards.hidden = !next.downloads.length
    code.parentElement.hidden = !next.script
    showStatus()
  }
}
