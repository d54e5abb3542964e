function mount(root) {
  return (name) =>
    root.replaceChildren(h("small", {}, "Someone else has your name, so the teacher sees you as ", h("b", {}, h("bdi", {}, name)), "."))
}
