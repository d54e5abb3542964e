/** A dot at the mean and a line of one spread to each side, on a scale common to all rows. */
function whisker(span, low, high) {
  if (!span) return ""
  const [mean, spread] = span, percent = (length) => `${(100 * length) / (high - low || 1)}%`
  return h("div.scale", {ariaHidden: true},
    h("i.spread", {style: `left: ${percent(mean - spread - low)}; width: ${percent(2 * spread)}`}),
    h("i.mean", {style: `left: ${percent(mean - low)}`}))
}

function mount(root) {
  return ({title, recentred, caption, head, rows}) => {
    const ends = rows.flatMap(({span}) => (span ? [span[0] - span[1], span[0] + span[1]] : []))
    const body = rows.map(({name, cells, span, tied, note, failed}) => {
      const group = h("tbody", {}, h("tr", {},
        h("th", {scope: "row"}, name),
        h("td.plot", {}, whisker(span, Math.min(...ends), Math.max(...ends))),
        ...cells.map((text) => h(["n/a", "…"].includes(text) ? "td.soft" : "td", {}, text))))
      if (note) group.append(h("tr", {}, h("td.note", {colSpan: head.length + 2}, note)))
      group.classList.toggle("tied", tied)
      group.classList.toggle("failed", failed)
      return group
    })
    const titles = h("tr", {}, h("th", {}, "Method"), h("th.plot"), ...head.map((text) => h("th", {}, text)))
    root.replaceChildren(
      h("div.row", {}, h("h2.grow", {}, title), h("span.mark", {hidden: !recentred}, recentred)),
      h("div.list", {}, h("table", {}, h("thead", {}, titles), ...body)),
      h("small", {}, `${caption} Shaded rows cannot be told from the best. Spread is the standard ` +
        "deviation over the splits, and time is one search and fit."))
  }
}
