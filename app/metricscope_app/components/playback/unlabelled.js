function mount(root, send) {
  const title = h("h2"), text = h("p")
  const open = (kind, page, words) => h(kind, {onclick: () => send(["open", page])}, words)
  root.append(title, text, h("div.row", {},
    open("button.primary", "Search", "Search and mark"), open("button", "Your data", "Add labels")))
  return (content) => {
    if (!content) return
    const [page, name] = content
    write(title, `${page} needs labelled items`)
    write(text,
      `The items in “${name}” have no labels, so there is no run to show. Under Search, you can mark ` +
      "neighbours as alike or different, and save the model that learns from your marks. For a " +
      "run, drop the items again under Your data, with their labels or with the downloaded marks.")
  }
}
