const MENU = "M3 6h18v2H3zm0 5h18v2H3zm0 5h18v2H3z"
const SHADE = "M12 2a10 10 0 1 0 0 20 10 10 0 0 0 0-20zm0 2v16a8 8 0 0 0 0-16z"
// Where the side is a drawer, as in components/layout.css.
const DRAWER = matchMedia("(width < 900px)")

function iconButton(name, path, onclick) {
  return h("button", {onclick, title: name, ariaLabel: name, innerHTML: icon(path)})
}

function mount(root) {
  const page = document.documentElement, asked = new URLSearchParams(location.search).get("theme")
  page.classList.toggle("dark", asked ? asked === "dark" : matchMedia("(prefers-color-scheme: dark)").matches)
  const fold = (folded) => (menu.ariaExpanded = !page.classList.toggle("folded", folded))
  const menu = iconButton("Show or hide the settings", MENU, () => fold(menu.ariaExpanded === "true"))
  menu.append(h("b", {}, "Settings"))
  fold(DRAWER.matches)
  DRAWER.onchange = () => fold(DRAWER.matches)
  // A click beside the open drawer closes it, and does nothing else.
  addEventListener("click", (event) => {
    const inside = (element) => element.matches?.(".side, .bar")
    if (DRAWER.matches && menu.ariaExpanded === "true" && !event.composedPath().some(inside)) {
      event.stopPropagation()
      event.preventDefault()
      fold(true)
    }
  }, {capture: true})
  const shade = iconButton("Light or dark", SHADE, () => {
    const address = new URL(location)
    address.searchParams.set("theme", page.classList.toggle("dark") ? "dark" : "light")
    history.replaceState(null, "", address)
  })
  const title = h("h1"), tagline = h("span.grow.clip")
  root.classList.add("row")
  root.append(menu, title, tagline, shade)
  const sheet = document.head.appendChild(h("style"))
  return (content) => {
    write(title, content.title)
    write(tagline, content.tagline)
    write(sheet, content.style)
  }
}
