function mount(root, send, view) {
  // A card that is off screen is not sent frames.
  let visible
  new IntersectionObserver((entries) => {
    const now = entries.at(-1).isIntersecting
    if (now !== visible) send(["visible", (visible = now)])
  }).observe(view.parent.el)

  // The note may change as a run plays, which must not close the help.
  const noteBox = h("small.grow.clip")
  let built
  return ([title, note, help, legend]) => {
    write(noteBox, note)
    if (built === (built = JSON.stringify([title, help, legend]))) return
    const keys = legend.map(([text, colour, shape]) =>
      h("small", {}, h(`i.${shape}`, {style: `color: ${colour}`}), text))
    root.replaceChildren(
      h("h2", {}, title),
      h("button.help", {ariaLabel: `About ${title}: ${help}`}, "?"),
      h("p", {role: "tooltip"}, help),
      noteBox,
      ...keys,
    )
  }
}
