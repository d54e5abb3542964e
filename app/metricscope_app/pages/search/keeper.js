const PREFIX = "metricscope-marks-"

function mount(root, send) {
  let key, written
  const restore = () => {
    try {
      const kept = JSON.parse(localStorage.getItem(PREFIX + key))
      if (kept) send(["restore", key, kept.marks, kept.newItems])
    } catch {} // with no storage, the first mark says so
  }
  addEventListener("storage", (event) => event.key === PREFIX + key && root.isConnected && restore())
  return (now, items) => {
    if (now.key !== key) {
      key = now.key
      // What is stored is never older than this session's marks: another tab may have added to it.
      written = JSON.stringify(now.marks)
      return restore()
    }
    if (now.marks === null) written = null
    if (now.marks === null || items?.[0] !== key || written === JSON.stringify(now.marks)) return
    written = JSON.stringify(now.marks)
    try {
      // New queries go with the last mark, as the browser may be a shared one.
      localStorage.setItem(PREFIX + key, JSON.stringify({marks: now.marks, newItems: now.marks.length ? items[1] : []}))
    } catch {
      send(["full"])
    }
  }
}
