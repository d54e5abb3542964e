function mount(root, send) {
  const sentences = h("div.grow")
  root.role = "alert"
  root.classList.add("row")
  root.append(sentences, h("button.chip", {onclick: () => send(["dismiss"])}, "Dismiss"))
  return ({query, problems}) => {
    write(sentences, problems.length ? `Part of the link was left out. ${problems.join(" ")}` : "")
    if (query === null) return
    const theme = new URLSearchParams(location.search).get("theme")
    const search = `?${query}${theme ? `&theme=${encodeURIComponent(theme)}` : ""}`
    // Replaced, not pushed, so that Back leaves the page rather than undo a slider.
    if (search !== location.search) history.replaceState(null, "", search)
  }
}
