// uses pictures.js
// uses ease.js
/** The corners of each class's marker. Many corners make a circle. */
const CORNERS = [16, 3, 4, 5]

const overlap = (a, b) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2

/** The bounds to draw: the old ones while they suit, so that the map stays calm as it moves. */
function boundsOf(points, old) {
  const tight = [0, 1].map((axis) => [Math.min, Math.max].map((end) => end(...points.map((p) => p[axis]))))
  const suits = ([low, high], axis) =>
    low >= old[axis][0] && high <= old[axis][1] && old[axis][1] - old[axis][0] <= 1.3 * (high - low)
  if (old && tight.every(suits)) return old
  return tight.map(([low, high]) => [low - 0.02 * (high - low), high + 0.02 * (high - low)])
}

/** Put each box at the nearest place where it is on the sheet and covers no earlier box. */
function spread(boxes, width, height) {
  const within = (value, size, room) => Math.max(Math.min(value, room - size / 2), size / 2)
  const moves = []
  for (let down = -10; down <= 10; down++) for (const across of [0, -1, 1]) moves.push([across, down])
  moves.sort((a, b) => Math.hypot(2.5 * a[0], a[1]) - Math.hypot(2.5 * b[0], b[1]))
  const placed = []
  for (const box of boxes) {
    const places = moves.map(([across, down]) => ({
      ...box,
      x: within(box.x + 0.6 * across * box.width, box.width, width),
      y: within(box.y + down * box.height, box.height, height),
    }))
    placed.push(places.find((place) => !placed.some((other) => overlap(place, other))) ?? places[0])
  }
  return placed
}

function marker(pen, {x, y}, corners, radius) {
  pen.beginPath()
  for (let corner = 0; corner < corners; corner++) {
    const angle = (2 * Math.PI * corner) / corners
    pen.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle))
  }
  pen.closePath()
}

function mount(root, send) {
  let now, style, bounds, places = [], drawing = false
  const pictures = pictureStore(send)
  const motion = glider((from, to, part) =>
    to.map((list, k) => list.map((point, i) => mix(from[k][i] ?? point, point, part))))
  const nearest = ({offsetX, offsetY}) => {
    const gaps = places.map(({x, y}) => Math.hypot(x - offsetX, y - offsetY))
    return gaps.indexOf(Math.min(...gaps))
  }
  const tip = (i) => (style.texts ? `${style.texts[i]} · ` : "") + style.labels[i]
  const canvas = h("canvas", {
    role: "img", ariaLabel: "Map of the validation items",
    onclick: (event) => places.length && send(["look", style.items[nearest(event)]]),
    onpointermove: (event) => places.length && (canvas.title = tip(nearest(event))),
  })
  const names = h("div"), sheet = h("div.sheet", {}, canvas, names), home = h("div.sheet", {}, sheet)
  const close = h("button", {onclick: () => dialog.close()}, "Close")
  const hint = h("small.grow", {}, "Click an item to make it the query. Where items crowd, some are dots.")
  const dialog = h("dialog", {ariaLabel: "Map", onclose: () => (home.append(sheet), send(["large", false]))},
    h("div.row", {}, h("h2", {}, "Map"), hint, close))
  const enlarge = () => (dialog.append(sheet), dialog.showModal(), send(["large", true]))
  root.append(h("button.chip.enlarge", {onclick: enlarge}, "Enlarge"), home, dialog)

  const colour = (rank) => style.colours[rank % style.colours.length]

  /** As many pictures as fit side by side. */
  const drawPictures = (pen, side) => {
    const drawn = []
    places.forEach((place, i) => {
      const box = {...place, width: side, height: side}, picture = pictures.get(style.items[i])
      if (!picture || drawn.some((other) => overlap(box, other))) return
      picture.image ??= h("img", {src: picture.uri, onload: redraw})
      drawn.push(box)
      pen.fillStyle = colour(style.classes[i])
      pen.fillRect(box.x - side / 2, box.y - side / 2, side, side)
      pen.drawImage(picture.image, box.x - side / 2 + 2, box.y - side / 2 + 2, side - 4, side - 4)
    })
    canvas.dataset.pictures = drawn.length
  }

  /** As many texts as fit, each cut to one short line with its class's colour at its point. */
  const drawTexts = (pen, room) => {
    const drawn = []
    Object.assign(pen, {font: `12px ${getComputedStyle(root).fontFamily}`, textBaseline: "middle"})
    places.forEach(({x, y}, i) => {
      const letters = [...style.texts[i]], line = letters.length > 34 ? `${letters.slice(0, 33).join("")}…` : style.texts[i]
      const width = pen.measureText(line).width + 11, left = x + width > room ? x - width : x
      const box = {x: left + width / 2, y, width: width + 14, height: 28}
      if (drawn.some((other) => overlap(box, other))) return
      drawn.push(box)
      pen.fillStyle = "#e4e9eef2"
      pen.fillRect(left, y - 9, width, 18)
      pen.fillStyle = colour(style.classes[i])
      pen.fillRect(x - 2, y - 9, 4, 18)
      pen.fillStyle = "#1c2733"
      pen.fillText(line, left + 6, y + 1)
    })
    canvas.dataset.pictures = drawn.length
  }

  const drawNames = (centres, width, height) => {
    const tags = resize(names, centres.length, () => h("span.name.clip"))
    tags.forEach((tag, rank) => {
      write(tag, style.labels[style.classes.indexOf(rank)])
      tag.style.borderColor = colour(rank)
    })
    const boxes = tags.map((tag, i) => ({...centres[i], width: tag.offsetWidth + 2, height: tag.offsetHeight + 2}))
    spread(boxes, width, height).forEach((box, i) => {
      tags[i].style.translate = `${Math.round(box.x - box.width / 2)}px ${Math.round(box.y - box.height / 2)}px`
    })
  }

  const draw = () => {
    drawing = false
    const {clientWidth: width, clientHeight: height} = sheet
    if (!width || now?.points.length !== style?.items.length || !now) return
    const side = !dialog.open ? 0 : width < 600 ? 30 : 42
    const [[left, right], [bottom, top]] = (bounds = boundsOf(now.points, bounds))
    // One scale for both axes, so that the shapes are true.
    const scale = Math.min((width - side - 12) / (right - left || 1), (height - side - 12) / (top - bottom || 1))
    const place = ([x, y]) =>
      ({x: width / 2 + scale * (x - (left + right) / 2), y: height / 2 - scale * (y - (bottom + top) / 2)})
    const state = motion.now(), [points, centres] = state
    if (state !== motion.goal) redraw()
    places = points.map(place)
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio})
    const pen = canvas.getContext("2d")
    pen.scale(devicePixelRatio, devicePixelRatio)
    places.forEach((point, i) => {
      const rank = style.classes[i]
      pen.fillStyle = `${colour(rank)}cc`
      marker(pen, point, CORNERS[(rank + Math.floor(rank / style.colours.length)) % CORNERS.length], 3.6)
      pen.fill()
    })
    canvas.dataset.pictures = 0
    if (side && style.texts) drawTexts(pen, width)
    else if (side && now.pictures) drawPictures(pen, side)
    if (style.items.includes(now.focus)) {
      Object.assign(pen, {strokeStyle: getComputedStyle(root).color, lineWidth: 2})
      marker(pen, places[style.items.indexOf(now.focus)], 24, 0.7 * side || 8)
      pen.stroke()
    }
    drawNames(centres.map(place), width, height)
  }
  const redraw = () => (drawing ||= requestAnimationFrame(draw))
  new ResizeObserver(redraw).observe(sheet)

  return (content, assets) => {
    motion.aim([content.points, content.centres], assets !== style || dialog.open)
    now = content
    style = assets
    if (now.pictures) pictures.add(now.pictures)
    redraw()
  }
}
