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
  let state, fetching = null
  const ask = (key) => {
    stopped.hidden = true
    fetching = {ticket: Math.random(), pieces: [], offset: 0}
    send(["make", fetching.ticket, key])
  }
  const finish = () => {
    fetching = null
    send(["finish"])
    showStatus()
  }
  const take = ([ticket, name, size, offset, text]) => {
    if (ticket !== fetching?.ticket || offset !== fetching.offset) return
    const bytes = atob(text), piece = new Uint8Array(bytes.length)
    for (let i = 0; i < piece.length; i++) piece[i] = bytes.charCodeAt(i)
    fetching.pieces.push(piece)
    fetching.fraction = (fetching.offset += piece.length) / size
    if (fetching.offset < size) return send(["piece", ticket, fetching.offset])
    const href = URL.createObjectURL(new Blob(fetching.pieces, {type: "application/octet-stream"}))
    h("a", {href, download: name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
    finish()
  }
  const showStatus = () => {
    write(doing, `${state.doing || "Downloading"}…`)
    if (fetching?.fraction) bar.value = fetching.fraction
    else bar.removeAttribute("value")
    status.hidden = !fetching
    for (const button of list.querySelectorAll("button")) button.disabled = Boolean(fetching)
  }

  const heading = h("h2.clip"), note = h("p.soft"), error = h("p.error", {role: "alert"})
  const doing = h("span"), bar = h("progress.grow"), list = h("div")
  const stopped = h("p.soft", {hidden: true, role: "status"}, "Cancelled. Nothing was downloaded.")
  const cancel = h("button", {onclick: () => (finish(), (stopped.hidden = false))}, "Cancel")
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
        h("button", {onclick: () => (ask(key), showStatus())}, title), h("span.soft", {}, about))
      list.replaceChildren(...next.downloads.flatMap(([name, rows]) => [h("h3", {}, name), ...rows.map(row)]))
    }
    if (next.script !== state?.script) write(copied, "")
    if (next.error && !state?.error) fetching = null
    state = next
    if (piece) take(piece)
    write(heading, next.heading)
    write(note, next.note)
    write(error, next.error ?? "")
    write(code, next.script ?? "")
    note.hidden = !next.note
    error.hidden = !next.error
    cards.hidden = !next.script
    showStatus()
  }
}
