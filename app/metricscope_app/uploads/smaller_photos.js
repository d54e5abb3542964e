const LARGE_PHOTO_BYTES = 200_000, CAMERA_FILE = /\.(jpe?g|jfif|heic|heif)$/i

/** A camera's photo as an upright JPEG whose shorter side is `side`. Any other file stays as it is. */
async function smallerPhoto(file, side) {
  if (!side || file.size <= LARGE_PHOTO_BYTES || !CAMERA_FILE.test(file.name)) return file
  let photo
  try {
    photo = await createImageBitmap(file)
    const scale = Math.min(side / Math.min(photo.width, photo.height), 1)
    const canvas = new OffscreenCanvas(Math.round(scale * photo.width), Math.round(scale * photo.height))
    const pen = Object.assign(canvas.getContext("2d"), {imageSmoothingQuality: "high"})
    pen.drawImage(photo, 0, 0, canvas.width, canvas.height)
    const small = await canvas.convertToBlob({type: "image/jpeg", quality: 0.85})
    return small.size < file.size ? new File([small], file.name) : file
  } catch {
    return file // The server reads what this browser cannot, or says what is wrong with it.
  } finally {
    photo?.close()
  }
}

/**
 * Scales photos down one at a time, as each takes tens of megabytes while it is decoded.
 * `changed` is called when `doing` does. A run gives null if it is stopped, or another is started.
 */
function photoScaler(changed) {
  let current = null
  const scaler = {
    doing: "",
    stop() {
      current = null
      if (scaler.doing) (scaler.doing = ""), changed()
    },
    async run(files, side) {
      const small = (current = [])
      for (const file of files) {
        if (side) (scaler.doing = `Scaling photos down: ${small.length + 1} of ${files.length}`), changed()
        small.push(await smallerPhoto(file, side))
        if (current !== small) return null
      }
      scaler.stop()
      return small
    },
  }
  return scaler
}
