/** One download at a time from file_sender.py. `changed` is called as it starts and ends. */
function fileDownload(send, changed) {
  let fetching = null
  return {
    get active() { return fetching !== null },
    get fraction() { return fetching?.fraction },
    start(key) {
      fetching = {ticket: Math.random(), pieces: [], offset: 0}
      send(["make", fetching.ticket, key])
      changed()
    },
    forget() { fetching = null },
    finish() {
      fetching = null
      send(["finish"])
      changed()
    },
    take([ticket, name, size, offset, text]) {
      if (ticket !== fetching?.ticket || offset !== fetching.offset) return
      const bytes = atob(text), piece = new Uint8Array(bytes.length)
      for (let i = 0; i < piece.length; i++) piece[i] = bytes.charCodeAt(i)
      fetching.pieces.push(piece)
      fetching.fraction = (fetching.offset += piece.length) / size
      if (fetching.offset < size) return send(["piece", ticket, fetching.offset])
      const href = URL.createObjectURL(new Blob(fetching.pieces, {type: "application/octet-stream"}))
      h("a", {href, download: name}).click()
      setTimeout(() => URL.revokeObjectURL(href), 60_000)
      this.finish()
    },
  }
}
