function mount(root, send) {
  const heading = h("h1.grow"), parts = h("nav.row", {ariaLabel: "Parts"}), text = h("p")
  root.append(h("header.row", {}, heading, parts), text)
  return ([question, titles, open, intro]) => {
    // "Next" is at the foot of the page, so on a small screen the new part would start unseen.
    if (text.textContent && text.textContent !== intro) root.scrollIntoView({block: "nearest"})
    write(heading, question)
    write(text, intro)
    parts.hidden = titles.length < 2
    const chip = (i) => h("button.chip", {onclick: () => send(["part", i])})
    resize(parts, titles.length, chip).forEach((button, i) => {
      write(button, titles[i])
      button.ariaPressed = i === open
    })
  }
}
