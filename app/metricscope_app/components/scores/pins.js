function mount(root, send) {
  const make = () => {
    const remove = h("button", {onclick: () => send(["remove", pin.dataset.letter])}, "✕")
    const pin = h("div.pin", {}, h("b.letter"), h("span.grow", {}, h("div.clip"), h("div.soft.clip")), remove)
    return pin
  }
  return (pins) => resize(root, pins.length, make).forEach((pin, i) => {
    const [letter, colour, name, note] = pins[i], [badge, words, remove] = pin.children
    write(badge, (pin.dataset.letter = letter))
    write(words.firstChild, name)
    write(words.lastChild, note)
    words.title = `${name}\n${note}`
    pin.style.setProperty("--pin", colour)
    remove.ariaLabel = `Remove pin ${letter}`
  })
}
