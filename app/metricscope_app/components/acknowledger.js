function mount(root, send) {
  let first = true, newest, waiting = false
  return (number) => {
    newest = number
    if (waiting) return
    waiting = true
    requestAnimationFrame(() => {
      if (newest > 0) dispatchEvent(new Event("metricscope-frame")) // for benchmarks
      send([newest, first])
      first = waiting = false
    })
  }
}
