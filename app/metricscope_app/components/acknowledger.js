function mount(root, send) {
  let first = true, newest, answered, waiting = false
  return (number, framesPerAnswer) => {
    newest = number
    if (waiting) return
    waiting = true
    requestAnimationFrame(() => {
      if (newest > 0) dispatchEvent(new Event("metricscope-frame")) // for benchmarks
      if (first || newest - answered >= (framesPerAnswer ?? 1)) send([(answered = newest), first])
      first = waiting = false
    })
  }
}
