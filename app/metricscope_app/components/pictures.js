/** The thumbnails that pictures.py has sent. If a wanted one is missing, they are asked for again. */
function pictureStore(send) {
  let edition, asked = false
  const known = new Map()
  return {
    add(parcel) {
      if (edition !== parcel.edition) known.clear()
      edition = parcel.edition
      asked = false
      for (const [item, label, uri, text] of parcel.new) if (!known.has(item)) known.set(item, {label, uri, text})
    },
    get(item) {
      if (!known.has(item) && !asked) send(["missing"])
      asked ||= !known.has(item)
      return known.get(item)
    },
  }
}
