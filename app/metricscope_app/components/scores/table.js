function mount(root) {
  const head = h("tr"), body = h("tbody")
  root.append(h("table", {}, h("thead", {}, head), body))
  const fill = (row, tag, cells) => resize(row, cells.length, () => h(`${tag}.clip`)).map((cell, i) => {
    write(cell, (cell.title = cells[i]))
    return cell
  })
  return ([titles, rows, shades]) => {
    fill(head, "th", titles)
    root.classList.toggle("shaded", shades !== null)
    resize(body, rows.length, () => h("tr")).forEach((row, i) => {
      fill(row, "td", rows[i]).slice(1).forEach((cell, j) => {
        cell.style.background = `rgb(43 140 214 / ${0.7 * (shades?.[i][j] ?? 0)}%)`
      })
    })
  }
}
