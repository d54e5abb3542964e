// Draws the pictures of drawing.py. Every position comes from the server.

const MARGINS = {left: 44, right: 10, top: 8, bottom: 34}
const DRAG_MILLISECONDS = 40, CLICK_PIXELS = 4, KEY_PIXELS = 14
const ARROW_KEYS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}

function drawn(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.append(...children)
  return element
}

/** The box of pixels that a picture fills, and the maps between its coordinates and pixels. */
function scaleOf({x: [x0, x1], y: [y0, y1], axes}, width, height) {
  const {left, right, top, bottom} = axes ? MARGINS : {left: 0, right: 0, top: 0, bottom: 0}
  const wide = width - left - right, high = height - top - bottom
  let [kx, ky] = [wide / (x1 - x0), high / (y1 - y0)]
  if (!axes) kx = ky = Math.min(kx, ky)
  const ox = left + wide / 2 - (kx * (x0 + x1)) / 2, oy = top + high / 2 + (ky * (y0 + y1)) / 2
  return {
    left, top, wide, high,
    to: ([x, y]) => [ox + kx * x, oy - ky * y],
    from: ([u, v]) => [(u - ox) / kx, (oy - v) / ky],
  }
}

function ticks([low, high], pixels) {
  const rough = (high - low) / Math.min(Math.max(pixels / 32, 2), 6), power = 10 ** Math.floor(Math.log10(rough))
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= rough), found = []
  for (let i = Math.ceil(low / gap); i * gap <= high + 1e-9; i++) found.push(+(i * gap).toPrecision(6))
  return found
}

function drawAxes(picture, {left, top, wide, high, to}) {
  const label = (x, y, text, more = {}) => drawn("text", {x, y, class: "axis", ...more}, text)
  const rule = (d) => drawn("path", {d, class: "grid"})
  return [
    ...ticks(picture.x, wide).flatMap((x) => {
      const [u] = to([x, 0])
      return [rule(`M${u} ${top}v${high}`), label(u, top + high + 10, x)]
    }),
    ...ticks(picture.y, high).flatMap((y) => {
      const [, v] = to([0, y])
      return [rule(`M${left} ${v}h${wide}`), label(left - 4, v, y, {class: "axis end"})]
    }),
    label(left + wide / 2, top + high + 25, picture.axes[0]),
    label(-top - high / 2, 7, picture.axes[1], {transform: "rotate(-90)"}),
  ]
}

function drawMark([kind, points, color, detail], {to}) {
  const pixels = points.map(to)
  if (!pixels.length) return []
  if (kind === "text") return [drawn("text", {x: pixels[0][0], y: pixels[0][1], color}, detail)]
  if (kind === "dots") {
    const d = pixels.map((place) => `M${place}h0`).join("")
    return [drawn("path", {d, color, class: "dots", style: `stroke-width: ${2 * detail}px`})]
  }
  const parts = [drawn("path", {d: `M${pixels.join("L")}`, color, class: detail})]
  if (detail.includes("arrow")) {
    const [[u0, v0], [u, v]] = pixels.slice(-2), turn = (Math.atan2(v - v0, u - u0) * 180) / Math.PI
    const transform = `translate(${u} ${v}) rotate(${turn})`
    parts.push(drawn("path", {d: "M2 0l-12 5v-10z", color, class: "head", transform}))
  }
  return parts
}

/** A knob that reports drags, clicks and arrow keys. `knob.key` and `knob.place` are set later. */
function makeHandle(svg, send) {
  const knob = drawn("g", {class: "handle", tabindex: 0, role: "button"},
    drawn("circle", {r: 18, class: "reach"}), drawn("circle", {r: 10}), drawn("text", {}))
  const dragTo = (place) => send(["drag", knob.key, ...svg.scale.from(place)])
  const placeOf = (event) => {
    const box = svg.getBoundingClientRect(), zoom = box.width / svg.clientWidth
    return [(event.clientX - box.left) / zoom, (event.clientY - box.top) / zoom]
  }
  let start, moved, sent = 0
  knob.onpointerdown = (event) => {
    knob.setPointerCapture(event.pointerId)
    ;[start, moved] = [event, false]
  }
  knob.onpointermove = (event) => {
    if (!knob.hasPointerCapture(event.pointerId)) return
    moved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > CLICK_PIXELS
    if (!moved || event.timeStamp < sent + DRAG_MILLISECONDS) return
    sent = event.timeStamp
    dragTo(placeOf(event))
  }
  knob.onpointerup = (event) => {
    if (!knob.hasPointerCapture(event.pointerId)) return
    moved ? dragTo(placeOf(event)) : send(["click", knob.key])
  }
  knob.onkeydown = (event) => {
    const way = ARROW_KEYS[event.key]
    if (way) dragTo(knob.place.map((pixel, i) => pixel + KEY_PIXELS * way[i]))
    else if (["Enter", " "].includes(event.key)) send(["click", knob.key])
    else return
    event.preventDefault()
  }
  return knob
}

function makePlot(send) {
  const marks = drawn("g", {}), handles = drawn("g", {}), legend = h("div.legend")
  const svg = drawn("svg", {}, marks, handles), body = h("div.plot", {}, svg)
  let picture, locked
  const draw = () => {
    if (!picture || !svg.clientWidth) return
    const scale = (svg.scale = scaleOf(picture, svg.clientWidth, svg.clientHeight))
    // An inner svg with a view box of its own place cuts off whatever leaves the axes.
    const box = {x: scale.left - 5, y: scale.top - 5, width: scale.wide + 10, height: scale.high + 10}
    const inside = drawn("svg", {...box, viewBox: Object.values(box).join(" ")},
      ...picture.marks.flatMap((mark) => drawMark(mark, scale)))
    marks.replaceChildren(...(picture.axes ? drawAxes(picture, scale) : []), inside)
    resize(handles, picture.handles.length, () => makeHandle(svg, send)).forEach((knob, i) => {
      const [key, at, name, color, text] = picture.handles[i]
      Object.assign(knob, {key, place: scale.to(at), ariaLabel: name, ariaDisabled: locked, tabIndex: locked ? -1 : 0})
      knob.setAttribute("transform", `translate(${knob.place})`)
      knob.setAttribute("color", color)
      knob.children[1].setAttribute("r", text ? 10 : 6)
      write(knob.lastChild, text)
    })
  }
  new ResizeObserver(draw).observe(body)
  const show = (next, _, isLocked) => {
    ;[picture, locked] = [next, isLocked]
    legend.replaceChildren(...next.legend.map(([name, color, style]) => {
      const sample = drawn("svg", {}, drawn("path", {d: "M0 5h20", color, class: style}))
      return h("small", {}, sample, name)
    }))
    draw()
  }
  return {parts: [body, legend], show}
}

function makeTiles() {
  const body = h("div.tiles")
  const show = ({rows, room}, sheet) => {
    body.style.setProperty("--rows", room)
    body.style.setProperty("--columns", rows[0]?.length ?? 1)
    resize(body, rows.length, () => h("div.row")).forEach((row, i) =>
      resize(row, rows[i].length, () => h("div")).forEach((tile, j) => {
        const [cell, style] = rows[i][j]
        tile.className = `picture ${style}`
        showCell(tile, sheet, cell)
      }))
  }
  return {parts: [body], show}
}

function mount(root, send) {
  const figures = h("div.figures"), caption = h("p.caption"), error = h("p.error", {role: "alert"})
  root.append(error, figures, caption)
  let shownSheet, sheetUrl
  return (now, sheet) => {
    if (sheet && sheet !== shownSheet) {
      const bytes = Uint8Array.from(atob((shownSheet = sheet).uri.split(",")[1]), (c) => c.charCodeAt(0))
      URL.revokeObjectURL(sheetUrl)
      sheetUrl = URL.createObjectURL(new Blob([bytes], {type: "image/jpeg"}))
      root.style.setProperty("--sheet", `url(${sheetUrl})`)
    }
    write(caption, now.caption)
    root.classList.toggle("locked", Boolean(now.locked))
    write(error, now.error)
    error.hidden = !now.error
    const pictures = now.pictures.filter((picture) => sheet || !picture.rows)
    resize(figures, pictures.length, () => h("figure")).forEach((figure, i) => {
      const picture = pictures[i], make = picture.rows ? makeTiles : makePlot
      if (figure.make !== make) {
        Object.assign(figure, {make, body: make(send)})
        figure.replaceChildren(h("figcaption"), ...figure.body.parts)
      }
      figure.style.setProperty("--width", picture.width)
      write(figure.firstChild, picture.title)
      figure.body.show(picture, sheet, now.locked)
    })
  }
}
