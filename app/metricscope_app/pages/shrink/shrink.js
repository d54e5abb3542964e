const DASHES = {float32: "", int8: "6 4", binary: "1 4"}
const MARKS = {float32: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", int8: "M-3.5-3.5h7v7h-7z", binary: "M0-5L4.5 3.5h-9z"}
const HEIGHT = 290, LEFT = 40, RIGHT = 18, TOP = 12, BOTTOM = 40

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  element.append(...children)
  return element
}

const percent = (value) => `${(100 * value).toFixed(1)}%`

/** The test scores of some sizes against their `along`, on a scale of doublings. */
function plot(result, sizes, along, label, width, picked, pick) {
  const [score, title] = result.scores[0], values = result.sizes.map((size) => size.test[score])
  const step = [0.01, 0.02, 0.05, 0.1].find((s) => Math.max(...values) - Math.min(...values) < 7 * s) ?? 0.2
  const [low, high] = [Math.ceil(Math.min(...values) / step) - 1, Math.ceil(Math.max(...values) / step)]
  const places = sizes.map((size) => Math.log2(size[along]))
  const [first, last] = [Math.min(...places) - 0.3, Math.max(...places) + 0.1]
  const x = (value) => LEFT + ((Math.log2(value) - first) / (last - first)) * (width - LEFT - RIGHT)
  const y = (value) => TOP + ((high - value / step) / (high - low)) * (HEIGHT - TOP - BOTTOM)
  const at = (size) => `${x(size[along])},${y(size.test[score])}`
  const level = (value, kind) => svg("path", {class: kind, d: `M${LEFT} ${y(value)}H${width - RIGHT}`})
  const parts = [svg("text", {x: (width + LEFT) / 2, y: HEIGHT - 4}, label)]
  for (let tick = Math.max(low, 0); tick <= high; tick++) {
    parts.push(level(tick * step, "grid"), svg("text", {x: LEFT / 2, y: y(tick * step) + 4}, `${Math.round(100 * tick * step)}%`))
  }
  for (let power = Math.ceil(first); power <= last; power += width / (last - first) < 40 ? 2 : 1) {
    parts.push(svg("text", {x: x(2 ** power), y: HEIGHT - BOTTOM + 16}, (2 ** power).toLocaleString("en")))
  }
  parts.push(level(result.sizes[result.reference].test[score], "reference"))
  for (const name of new Set(sizes.map((size) => size.method + size.precision))) {
    const line = sizes.filter((size) => size.method + size.precision === name), {colour, precision} = line[0]
    parts.push(svg("polyline", {points: line.map(at).join(" "), stroke: colour, "stroke-dasharray": DASHES[precision]}))
  }
  for (const size of sizes.toReversed()) {
    const mark = svg("g", {class: size === picked ? "size picked" : "size", transform: `translate(${at(size)})`},
      svg("title", {}, `${size.title}: ${percent(size.test[score])}`), svg("circle", {r: 9}),
      svg("path", {d: MARKS[size.precision], stroke: size.colour, fill: size.lossless ? size.colour : "none"}))
    mark.onclick = () => pick(result.sizes.indexOf(size))
    parts.push(mark)
  }
  return svg("svg", {width, height: HEIGHT, role: "img", "aria-label": `${title} on test items. ${label}`}, ...parts)
}

function legend(sizes) {
  const key = (text, ...drawing) => h("span.row", {}, svg("svg", {width: 28, height: 12, viewBox: "-14 -6 28 12"}, ...drawing), text)
  const line = (stroke, more) => svg("polyline", {points: "-14,0 14,0", stroke, ...more})
  const mark = (d, fill) => svg("path", {d, fill, stroke: "currentColor"})
  return [
    ...[...new Map(sizes.map((size) => [size.method, size.colour]))].map(([name, colour]) => key(name, line(colour, {class: "thick"}))),
    ...Object.keys(MARKS).map((name) => key(name, line("currentColor", {"stroke-dasharray": DASHES[name]}), mark(MARKS[name], "currentColor"))),
    key("Loses something on validation items", mark(MARKS.float32, "none")),
  ]
}

function mount(root, send) {
  let state, result, drawn
  const pick = (place) => send(["pick", place])
  const about = h("p.soft"), status = h("span.soft.grow.clip", {role: "status"}), error = h("p.error", {role: "alert"})
  const start = h("button.primary", {onclick: firstClick(() => send([state.doing ? "cancel" : "start"]))})
  const progress = h("progress", {ariaLabel: "Progress"})
  const verdict = h("h2"), details = h("p.soft"), caption = h("h3"), keys = h("div.row.keys"), scores = h("span.soft.grow")
  const panels = [h("div"), h("div")], menu = h("select", {ariaLabel: "Size", onchange: () => pick(Number(menu.value))})
  const card = h("section", {hidden: true}, verdict, details, caption, h("div.panels", {}, ...panels), keys, h("div.row", {}, menu, scores))
  root.append(h("section", {}, about, h("div.row", {}, start, progress, status), error), card)

  const draw = () => {
    const width = Math.floor(panels[0].clientWidth), picked = result?.sizes[state.picked]
    if (!picked || !width || (drawn?.width === width && drawn.picked === picked)) return
    drawn = {width, picked}
    const floats = result.sizes.filter((size) => size.precision === "float32")
    panels[0].replaceChildren(plot(result, floats, "dimension", "Dimensions, in float32", width, picked, pick))
    panels[1].replaceChildren(plot(result, result.sizes, "bytes", "Bytes for each item", width, picked, pick))
    keys.replaceChildren(...legend(result.sizes))
    write(verdict, result.summary[0])
    write(details, result.summary.slice(1).join(" "))
    write(caption, `${result.scores[0][1]} on the test items of ${result.data}. Click a point to save that size.`)
    fillMenu(menu, result.sizes.map((size, place) => [String(place), size.title + (place === result.choice ? ", chosen" : "")]), String(state.picked))
    write(scores, result.scores.map(([name, title]) =>
      `${title}: ${percent(picked.validation[name])} on validation, ${percent(picked.test[name])} on test.`).join(" "))
  }
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(panels[0])

  return (next, assets) => {
    [state, result] = [next, assets]
    write(about, `How small can the vectors of ${state.data ?? "these data"} be? This fits a nested DRML, PCA and LDA, ` +
      "and scores each dimension as float32, int8 and single bits, beside cosine on the whole vectors. " +
      "It uses the data and the split that you have chosen, but not the method.")
    write(start, state.doing ? "Cancel" : "Score every size")
    write(status, state.doing && `${state.doing}…`)
    write(error, state.error)
    start.disabled = !state.data && !state.doing
    progress.hidden = !state.doing
    if (state.progress) progress.value = state.progress
    else progress.removeAttribute("value")
    error.hidden = !state.error
    card.hidden = !result || state.picked === null
    draw()
  }
}
