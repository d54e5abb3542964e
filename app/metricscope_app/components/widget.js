// The start of every widget's script. The rest defines mount(root, send, view), which returns
// the function that shows (content, assets).

/** An element such as h("button.primary", {onclick}, "Play"). Strings become text, never markup. */
function h(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".")
  const element = Object.assign(document.createElement(tag), properties)
  element.classList.add(...classes)
  element.append(...children)
  return element
}

/** For a button that starts something and then cancels it: a double click counts as one click. */
function firstClick(handler) {
  return (event) => void (event.detail > 1 || handler(event))
}

/** Set an element's text only if it differs, which spares the browser a layout. */
function write(element, text) {
  if (element.textContent !== String(text)) element.textContent = text
}

/** Give an element exactly `count` children, keeping those it has, and return them. */
function resize(element, count, make) {
  while (element.children.length > count) element.lastChild.remove()
  while (element.children.length < count) element.append(make(element.children.length))
  return [...element.children]
}

/** Give a select these [value, text] options and this value. It stays open if they are the same. */
function fillMenu(select, options, value) {
  resize(select, options.length, () => h("option")).forEach((option, i) => {
    option.value = options[i][0]
    write(option, options[i][1])
  })
  if (select.value !== value) select.value = value
}

/** The markup of an icon, from a path of ours on a 24×24 grid. */
function icon(path) {
  return `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${path}"/></svg>`
}

/** The RGBA of a value from −1 to 1: orange, through clear, to blue. */
function signedColour(value) {
  return [...(value < 0 ? [224, 138, 0] : [43, 140, 214]), 255 * Math.abs(value)]
}

/** Show one cell of a sheet of thumbnails, which is the background in --sheet. */
function showCell(element, {columns, rows}, cell) {
  const along = (place, count) => `${(100 * place) / Math.max(count - 1, 1)}%`
  element.style.backgroundSize = `${100 * columns}% ${100 * rows}%`
  element.style.backgroundPosition =
    `${along(cell % columns, columns)} ${along(Math.floor(cell / columns), rows)}`
}

export function render({model, el, view}) {
  const root = h("div.root")
  // Or else JupyterLab takes what is typed here as its own shortcuts.
  view.root.el.dataset.lmSuppressShortcuts = "true"
  const show = mount(root, (message) => model.send_msg(message), view)
  let assets = JSON.parse(model.assets)
  const update = () => {
    const content = JSON.parse(model.content)
    if (content !== null) show(content, assets)
  }
  model.on("assets", () => {
    assets = JSON.parse(model.assets)
    update()
  })
  model.on("content", update)
  update()
  el.append(root)
}
