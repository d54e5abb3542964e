function mount(root, send) {
  const tabs = h("div.row.tabs.grow"), doing = h("span.busy", {role: "status"})
  const cancel = h("button.chip", {onclick: () => send(["cancel"])}, "Cancel")
  const wait = h("span.row.wait", {hidden: true}, doing, cancel)
  root.classList.add("row")
  root.append(tabs, wait)
  return ([titles, chosen, busy]) => {
    resize(tabs, titles.length, (i) => h("button", {onclick: () => send(["open", titles[i]])}, titles[i]))
      .forEach((tab, i) => (tab.ariaPressed = titles[i] === chosen))
    write(doing, busy && `${busy}…`)
    wait.hidden = !busy
  }
}
