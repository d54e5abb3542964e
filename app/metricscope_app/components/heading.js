function mount(root, send, view) {
  // A card that is off screen is not sent frames.
  let visible
  new IntersectionObserver((entries) => {
    const now = entries.at(-1).isIntersecting
    if (now !== visible) send(["visible", (visible = now)])
  }).observe(view.parent.el)

  return ([title, note, help, legend]) => {
    const keys = legend.map(([text, colour, shape]) =>
      h("small", {}, h(`i.${shape}`, {style: `color: ${colour}`}), text))
    root.replaceChildren(
      h("h2", {}, title),
      h("button.help", {ariaLabel: `About ${title}: ${help}`}, "?"),
      h("p", {role: "tooltip"}, help),
      h("small.grow.clip", {}, note),
      ...keys,
    )
  }
}
