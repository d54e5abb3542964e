function paint(canvas, {width, levels, signed}) {
  const bytes = atob(levels), image = new ImageData(width, bytes.length / width)
  for (let i = 0; i < bytes.length; i++) {
    const level = bytes.charCodeAt(i)
    image.data.set(signed ? signedColour((level - 128) / 127) : [level, level, level, 255], 4 * i)
  }
  Object.assign(canvas, {width, height: image.height})
  canvas.getContext("2d").putImageData(image, 0, 0)
}

/** Each bar is [name, length from −1 to 1, text]. */
function showBars(element, bars) {
  const make = () => h("div.bar", {}, h("span.clip"), h("span.track", {}, h("i")), h("span.value"))
  resize(element, bars.length, make).forEach(({children: [name, track, value]}, i) => {
    const [title, length, text] = bars[i]
    write(name, (name.title = title))
    write(value, text)
    track.firstChild.style.width = `${100 * Math.abs(length)}%`
    track.classList.toggle("negative", length < 0)
  })
}

function mount(root, send, view) {
  const sentence = h("p"), figures = h("div.figures")
  root.append(sentence, figures)
  const make = () => h("figure", {}, h("figcaption.soft.clip"), h("canvas", {role: "img"}), h("div"))
  let shownPair
  return (now) => {
    write(sentence, now.text ?? "")
    sentence.hidden = !now.text
    resize(figures, now.figures.length, make).forEach((figure, i) => {
      const {title, picture, bars} = now.figures[i], [caption, canvas, list] = figure.children
      figure.className = picture ? "image" : "bars"
      write(caption, (canvas.ariaLabel = title))
      canvas.hidden = !picture
      if (picture) paint(canvas, picture)
      showBars(list, bars ?? [])
    })
    if (now.chosen && String(now.chosen) !== shownPair) view.parent.el.scrollIntoView({block: "nearest"})
    shownPair = String(now.chosen)
  }
}
