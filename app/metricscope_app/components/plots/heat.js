function mount(root) {
  const canvas = h("canvas", {role: "img", ariaLabel: "Heat map"}), caption = h("small")
  root.append(canvas, caption)
  return ([levels, text]) => {
    const image = new ImageData(levels[0].length, levels.length)
    levels.flat().forEach((level, i) => {
      image.data.set(signedColour(level / 99), 4 * i)
    })
    Object.assign(canvas, {width: image.width, height: image.height})
    canvas.getContext("2d").putImageData(image, 0, 0)
    write(caption, text)
  }
}
