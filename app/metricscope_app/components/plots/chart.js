// uses ease.js
const GRID = "#8a94a029"
const MARGIN = {left: 46, right: 12, top: 6, bottom: 34}

const unpack = (text) => Array.from(new Float32Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer))

function unpackLayer(layer) {
  const y = unpack(layer.y)
  return {...layer, y, x: typeof layer.x === "number" ? y.map((_, i) => layer.x + i) : unpack(layer.x)}
}

function between(from, to, part) {
  const layers = to.layers.map((layer) => {
    const old = from.layers.find(({name}) => name === layer.name)
    if (!old || old.y.length > layer.y.length) return layer
    return {...layer, x: mix(old.x, layer.x, part), y: mix(old.y, layer.y, part)}
  })
  return {ranges: mix(from.ranges, to.ranges, part), layers}
}

/** [place, text] for about four round values in a range. */
function ticksOf(axis, start, end) {
  if (axis.ticks) return axis.ticks
  const rough = Math.max((end - start) / 4, axis.whole ? 1 : 0), power = 10 ** Math.floor(Math.log10(rough))
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.7 * rough)
  const scale = axis.percent ? 100 : 1, largest = scale * Math.max(Math.abs(start), Math.abs(end))
  const last = Math.floor(Math.log10(scale * step) + 1e-9)
  const digits = (count) => Math.min(Math.max(count, 0), 20)
  const text = (value) => value && (largest >= 1e5 || largest < 1e-3)
    ? value.toExponential(digits(Math.floor(Math.log10(largest)) - last)) : value.toFixed(digits(-last))
  const first = Math.ceil(start / step - 1e-9), count = Math.floor(end / step + 1e-9) - first + 1
  return Array.from({length: Math.min(count, 12)}, (_, i) => (first + i) * step)
    .map((place) => [place, text(scale * place).replace(/^-/, "−") + (axis.percent ? "%" : "")])
}

/** Each adds a layer's shapes to the path, given functions from values to pixels. */
const SHAPES = {
  line(pen, {x, y}, across, up) {
    y.forEach((value, i) => {
      if (!Number.isNaN(value)) pen[i && !Number.isNaN(y[i - 1]) ? "lineTo" : "moveTo"](across(x[i]), up(value))
    })
  },
  rule(pen, {x}, across) {
    for (const place of x) pen.moveTo(across(place), MARGIN.top), pen.lineTo(across(place), 1000)
  },
  dots(pen, {x, y}, across, up) {
    y.forEach((value, i) => (pen.moveTo(across(x[i]), up(value)), pen.arc(across(x[i]), up(value), 4, 0, 7)))
  },
  diamonds(pen, {x, y}, across, up) {
    y.forEach((value, i) => {
      pen.moveTo(across(x[i]), up(value) - 5)
      for (const [right, down] of [[4, 0], [0, 5], [-4, 0]]) pen.lineTo(across(x[i]) + right, up(value) + down)
    })
  },
  bars(pen, {x, y, base}, across, up) {
    const width = 0.72 * (across(1) - across(0))
    y.forEach((value, i) => pen.rect(across(x[i]) - width / 2, up(value), width, up(base?.[i] ?? 0) - up(value)))
  },
  bins(pen, {x, y}, across, up) {
    pen.moveTo(across(x[0]), up(0))
    y.forEach((value, i) => (pen.lineTo(across(x[i]), up(value)), pen.lineTo(across(x[i + 1]), up(value))))
    pen.lineTo(across(x.at(-1)), up(0))
  },
}

function paint(pen, width, height, [xAxis, yAxis], [x0, x1, y0, y1], layers, {fontFamily: family, color: ink}) {
  pen.font = `10px ${family}`
  const yTicks = ticksOf(yAxis, y0, y1)
  const left = Math.max(MARGIN.left, ...yTicks.map(([, text]) => pen.measureText(text).width + 22))
  const right = width - MARGIN.right, top = MARGIN.top, bottom = height - MARGIN.bottom
  const across = (x) => left + ((right - left) * (x - x0)) / (x1 - x0)
  const up = (y) => bottom - ((bottom - top) * (y - y0)) / (y1 - y0)
  const mark = (text, x, y, align) => {
    Object.assign(pen, {fillStyle: ink, textAlign: align, textBaseline: "middle"})
    pen.fillText(text, x, y)
  }
  const grid = (...box) => ((pen.fillStyle = GRID), pen.fillRect(...box.map(Math.round)))
  for (const [place, text] of ticksOf(xAxis, x0, x1)) {
    if (xAxis.grid) grid(across(place), top, 1, bottom - top)
    mark(text, Math.min(across(place), width - pen.measureText(text).width / 2), bottom + 10, "center")
  }
  for (const [place, text] of yTicks) {
    grid(left, up(place), right - left, 1)
    mark(text, left - 5, up(place), "right")
  }
  pen.font = `11px ${family}`
  mark(xAxis.label, (left + right) / 2, height - 9, "center")
  pen.rotate(-Math.PI / 2)
  mark(yAxis.label, -(top + bottom) / 2, 9, "center")
  pen.rotate(Math.PI / 2)

  pen.font = `10px ${family}`
  pen.beginPath()
  pen.rect(left, 0, width - left, bottom + 1)
  pen.clip()
  for (const layer of layers) {
    const {kind, colour, alpha = 1, width = 2, dashed, labels = []} = layer
    Object.assign(pen, {strokeStyle: colour, fillStyle: colour, globalAlpha: alpha, lineWidth: width, lineJoin: "round"})
    pen.setLineDash(dashed ? [4, 3] : [])
    pen.beginPath()
    SHAPES[kind](pen, layer, across, up)
    kind === "line" || kind === "rule" ? pen.stroke() : pen.fill()
    labels.forEach((text, i) => mark(text, across(layer.x[i]) + 6, up(layer.y[i]) - 7, "left"))
  }
}

function mount(root) {
  const canvas = h("canvas.chart", {role: "img"})
  root.append(canvas)
  const motion = glider(between)
  let still, axes, behind, drawing = false
  const draw = () => {
    drawing = false
    const {clientWidth: width, clientHeight: height} = canvas
    if (!width || !motion.goal) return
    const scale = devicePixelRatio * (canvas.currentCSSZoom ?? 1), now = motion.now()
    Object.assign(canvas, {width: Math.round(width * scale), height: Math.round(height * scale)})
    const pen = canvas.getContext("2d")
    pen.scale(scale, scale)
    paint(pen, width, height, axes, now.ranges, [...behind, ...now.layers], getComputedStyle(canvas))
    if (now !== motion.goal) redraw()
  }
  const redraw = () => (drawing ||= requestAnimationFrame(draw))
  new ResizeObserver(redraw).observe(canvas)
  canvas.ontransitionend = redraw // the theme has changed the colour of text

  return ([ranges, layers], assets) => {
    const renewed = assets !== still
    if (renewed) {
      const [title, height] = (still = assets)
      axes = assets[2]
      behind = assets[3].map(unpackLayer)
      canvas.style.height = `${height}px`
      canvas.ariaLabel = `${title}: ${axes[1].label} against ${axes[0].label}`
    }
    motion.aim({ranges, layers: layers.map(unpackLayer)}, renewed)
    canvas.layers = [...behind, ...motion.goal.layers] // for tests and benchmarks
    redraw()
  }
}
