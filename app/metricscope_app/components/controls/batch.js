function download([name, text]) {
  const href = URL.createObjectURL(new Blob([text], {type: "text/csv"}))
  h("a", {href, download: name}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

function mount(root, send) {
  let running = false, file = null
  const start = h("button.primary", {hidden: true, onclick: firstClick(() => send([running ? "cancel" : "start"]))})
  const resume = h("button", {hidden: true, onclick: () => send(["resume"])}, "Resume")
  const progress = h("progress", {hidden: true, ariaLabel: "Progress"})
  const status = h("span.soft.grow.clip", {role: "status"})
  const score = h("select", {ariaLabel: "Score", onchange: () => send(["score", score.value])})
  const save = h("button", {onclick: () => download(file)}, "Download CSV")
  const extras = h("span.row", {hidden: true}, score, save)
  const error = h("p.error", {hidden: true, role: "alert"})
  root.append(h("div.row", {}, start, resume, progress, status, extras), error)

  return (now, assets) => {
    running = now.running
    file = assets
    write(start, running ? "Cancel" : now.verb)
    write(status, now.status)
    write(error, now.error)
    start.hidden = false
    resume.hidden = !now.resumable
    error.hidden = !now.error
    extras.hidden = !now.score
    progress.hidden = !running
    if (now.progress) progress.value = now.progress
    else progress.removeAttribute("value")
    fillMenu(score, now.scores, now.score)
  }
}
