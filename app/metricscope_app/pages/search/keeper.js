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
    // New queries go with the last mark, as the browser may be a shared one.
    const whole = now.marks && items?.[0] === now.key
    const text = whole ? JSON.stringify({marks: now.marks, newItems: now.marks.length ? items[1] : []}) : null
    const changed = text !== null && text !== written
    written = text
    if (now.key !== key) {
      key = now.key
      restore() // what is stored may be newer than this session's marks, as another tab adds to it
    } else if (changed) {
      try {
        localStorage.setItem(PREFIX + key, text)
      } catch {
        send(["full"])
        try { localStorage.removeItem(PREFIX + key) } catch {} // or older marks would come back
      }
    }
  }
}
