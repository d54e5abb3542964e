function mount(root, send, view) {
  const title = h("h2.grow"), plain = h("small", {title: "With the settings that the sweep started from"}), across = h("small.across"), down = h("small.down")
  const grid = h("div.grid"), failures = h("p.failures"), caption = h("small")
  const fixed = h("small.fixed")
  const said = h("span.grow", {role: "status"})
  const watch = h("button", {onclick: () => send(["watch"])}, "Watch it learn")
  root.append(h("div.row", {}, title, plain), caption,
    h("div.map", {}, down, h("div.scroll", {}, grid), across), failures, fixed, h("div.row.foot", {}, said, watch))
  view.root.el.addEventListener("sweep-dot", ({detail}) => send(["load", detail]))
  let layout, buttons

  return (now) => {
    const {axes, columns, rows, cells} = now
    if (layout !== JSON.stringify([columns, rows])) { // otherwise the keyboard keeps its place
      layout = JSON.stringify([columns, rows])
      buttons = cells.map((_, place) => h("button.point", {onclick: () => send(["load", place])}))
      grid.style.gridTemplateColumns = `auto repeat(${columns.length}, minmax(44px, 1fr))`
      grid.replaceChildren(
        ...rows.flatMap((row, i) => [h("small.side", {}, row), ...buttons.slice(i * columns.length, (i + 1) * columns.length)]),
        h("span"), ...columns.map((column) => h("small.clip", {title: column}, column)))
    }
    const where = (place) => [columns[place % columns.length], rows[Math.floor(place / columns.length)]]
      .slice(0, axes.length).map((value, i) => `${axes[i]} = ${value}`).join(", ")
    cells.forEach(({text, heat, best, error}, place) => {
      const button = buttons[place]
      write(button, best ? `★ ${text}` : text)
      button.title = button.ariaLabel = `${where(place)}: ${error ?? text}${best ? " (best)" : ""}`
      button.ariaCurrent = place === now.loaded
      button.style.setProperty("--heat", heat === null ? "0%" : `${100 * heat ** 1.5}%`)
      button.classList.toggle("hot", heat > 0.85)
    })
    const failed = cells.filter(({error}) => error)
    write(failures, failed.length ? `${failed.length} failed: ${failed[0].error}` : "")
    write(title, now.title)
    write(plain, now.plain ? `plain ${now.plain}` : "")
    write(caption, `${now.caption} Stronger blue is better.`)
    write(fixed, now.fixed && `Fixed: ${now.fixed}.`)
    write(across, axes[0])
    write(down, axes[1] ?? "")
    write(said, now.loaded === null ? "Click a point to give the live run its data and settings." : `The live run has ${where(now.loaded)}.`)
    watch.hidden = now.loaded === null
  }
}
