// uses item_cards.js
function mount(root, send) {
  const faces = itemFaces(root, send), [pages, showPages] = pager((page) => send(["page", page]))
  const summary = h("h2.grow"), method = h("p.soft"), list = h("ul")
  const face = () => itemFace((item) => send(["pick", item]))
  root.append(h("div.row", {}, summary, pages), method, list)
  return (now, parcel) => {
    faces.begin(now.about, parcel)
    write(summary, now.summary)
    write(method, now.method)
    showPages(now.page)
    resize(list, now.rows.length, () => h("li.sheet", {}, face(), face(), h("p.reason"))).forEach((row, i) => {
      const [cards, reason] = now.rows[i]
      cards.forEach((card, j) => faces.show(row.children[j], card))
      write(row.lastChild, reason)
    })
    faces.paint()
  }
}
