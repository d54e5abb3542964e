function mount(root) {
  root.classList.add("row")
  return (sheet) => {
    root.style.setProperty("--sheet", `url(${sheet.uri})`)
    const pictures = Array.from({length: sheet.count}, () => h("div.picture"))
    pictures.forEach((picture, i) => showCell(picture, sheet, i))
    root.replaceChildren(h("small", {}, "Inside the query"), ...pictures)
  }
}
