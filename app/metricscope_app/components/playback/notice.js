function mount(root) {
  root.role = "alert"
  return (sentence) => write(root, sentence)
}
