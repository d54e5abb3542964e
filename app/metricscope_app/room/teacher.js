const ZOOM = 1.3
const PLOT_TEXT = ["axis-label", "major-label"].map((part) => `--bk-${part}-text-font-size`)

/** Large text. Widgets scale by --zoom; plots read their fonts when a resize repaints them. */
function project(on) {
  const style = document.documentElement.style
  style.setProperty("--zoom", on ? ZOOM : "")
  for (const name of PLOT_TEXT) style.setProperty(name, on ? "15px" : "")
  sessionStorage.setItem("metricscope-projector", on ? "on" : "")
}

function wayIn({code, ways}) {
  const qr = h("img", {alt: "QR code that opens the workshop"}), address = h("strong.address")
  const options = ways.map((way) => h("option", {}, `${way.adapter}: ${way.address}`))
  const adapter = h("select", {ariaLabel: "Network adapter", hidden: ways.length < 2}, ...options)
  adapter.onchange = () => {
    qr.src = ways[adapter.selectedIndex].qr
    write(address, ways[adapter.selectedIndex].address)
  }
  adapter.onchange()
  const words = [h("span.soft", {}, "Go to"), address, h("span.soft", {}, "Join code"), h("strong.code", {}, code)]
  return h("div.way", {}, qr, h("div", {}, ...words, adapter))
}

function showRoll(element, roll, titles) {
  const place = (lesson) => (lesson === null ? "away" : (titles.get(lesson) ?? "exploring"))
  const person = ([name, lesson]) =>
    h(lesson === null ? "li.clip.gone" : "li.clip", {}, h("bdi", {}, name), " ", h("small", {}, place(lesson)))
  element.replaceChildren(...(roll.length ? roll.map(person) : [h("li.soft", {}, "Nobody has joined yet.")]))
}

function showPoll(element, poll, total) {
  if (!poll) return element.replaceChildren(h("p.soft", {}, "Open a lesson to see what the room predicts."))
  const bar = ([option, count]) => [
    h("span", {}, option), h("progress", {value: count, max: total || 1, ariaLabel: option}), h("b", {}, count),
  ]
  element.replaceChildren(h("p", {}, poll.question), h("div.bars", {}, ...poll.counts.flatMap(bar)))
}

function mount(root, send) {
  const sheets = {way: h("div"), roll: h("ul.roll"), poll: h("div")}, buttons = {}
  let open, followed
  const unfold = (chosen) => {
    open = open === chosen ? null : chosen
    for (const name in sheets) buttons[name].ariaPressed = !(sheets[name].hidden = name !== open)
  }
  for (const name in sheets) buttons[name] = h("button", {onclick: () => unfold(name)})
  const lesson = h("select", {ariaLabel: "Lesson"})
  const everyone = h("button", {onclick: () => send(["send", lesson.value])}, "Send everyone")
  const projector = h("button", {}, "Projector")
  const enlarge = (on) => (project(on), (projector.ariaPressed = on))
  projector.onclick = () => enlarge(projector.ariaPressed !== "true")
  enlarge(Boolean(sessionStorage.getItem("metricscope-projector")))
  root.append(h("div.row.groups", {},
    h("div.row", {}, ...Object.values(buttons)), h("div.row.actions", {}, lesson, everyone, projector)))
  root.append(...Object.values(sheets))

  return ({roll, poll, lesson: current}, assets) => {
    if (!sheets.way.children.length) {
      sheets.way.append(wayIn(assets))
      lesson.append(...assets.lessons.map(([value, title]) => h("option", {value}, title)))
      unfold(roll.length ? null : "way")
    }
    if (current && current !== followed) {
      lesson.value = followed = current
      if (open === "way") unfold(null) // the lesson needs the screen
    }
    const total = poll?.counts.reduce((sum, [, count]) => sum + count, 0) ?? 0
    write(buttons.way, `Join: ${assets.code}`)
    write(buttons.roll, `${roll.filter(([, place]) => place !== null).length} here`)
    write(buttons.poll, `Predictions: ${total}`)
    showRoll(sheets.roll, roll, new Map(assets.lessons))
    showPoll(sheets.poll, poll, total)
  }
}
