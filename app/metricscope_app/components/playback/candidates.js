function mount(root, send) {
  const summary = h("span.grow", {role: "status"}), progress = h("progress", {ariaLabel: "Progress"})
  const close = h("button.chip", {onclick: () => send(["close"])})
  const head = h("thead"), body = h("tbody"), list = h("div.list", {}, h("table", {}, head, body))
  root.append(h("div.row", {}, h("b", {}, "Auto-tune"), summary, progress, close), list)
  const row = (tag, cells) => h("tr", {}, ...cells.map((text) => h(tag, {}, text)))
  return (now) => {
    write(summary, now.summary)
    write(close, now.progress === null ? "Close" : "Cancel")
    Object.assign(progress, {hidden: now.progress === null, value: now.progress ?? 1})
    head.replaceChildren(row("th", now.head))
    body.replaceChildren(...now.rows.map((cells) => row("td", cells)))
    const best = body.children[now.best]
    best?.classList.add("best")
    list.scrollTop = now.progress === null && best ? best.offsetTop - 60 : list.scrollHeight
  }
}
