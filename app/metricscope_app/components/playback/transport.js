const ICONS = {
  Play: "M8 5v14l11-7z",
  Pause: "M6 5h4v14H6zm8 0h4v14h-4z",
  Replay: "M12 5V1L7 6l5 5V7a6 6 0 1 1-6 6H4a8 8 0 1 0 8-8z",
  Step: "M6 6v12l9-6zm10 0h2v12h-2z",
  Pin: "M7 3h10v2h-1v6l2 3v2h-5v5l-1 1-1-1v-5H6v-2l2-3V5H7z",
  Reset: "M6 6h2v12H6zm12 0v12l-9-6z",
}

function label(button, name) {
  if (button.textContent === name) return
  button.innerHTML = icon(ICONS[name])
  button.append(name)
}

function mount(root, send) {
  let playing = false, held = false, last = 0
  const play = h("button.primary", {onclick: () => send([playing ? "pause" : "play"])})
  const step = h("button", {onclick: () => send(["step"])})
  const reset = h("button", {onclick: () => send(["reset"])})
  const pin = h("button", {title: "Keep this step, to set beside other runs", onclick: () => send(["pin"])})
  const speed = h("select", {ariaLabel: "Speed", onchange: () => send(["speed", +speed.value])})
  const timeline = h("input.grow", {
    type: "range", min: 0, ariaLabel: "Timeline",
    oninput: () => send(["scrub", (timeline.value = Math.min(+timeline.value, last))]),
    onpointerdown: () => (held = true),
    onpointerup: () => (held = false),
    onpointercancel: () => (held = false),
  })
  const count = h("b.count"), status = h("span", {role: "status"})
  const cancel = h("button.chip", {hidden: true, onclick: () => send(["cancel"])}, "Cancel")
  label(step, "Step")
  label(reset, "Reset")
  label(pin, "Pin")
  root.classList.add("row")
  root.append(play, step, reset, pin, speed, timeline, count, h("span.row.status", {}, status, cancel))

  return (now) => {
    playing = now.playing
    last = now.last
    label(play, playing ? "Pause" : now.ended ? "Replay" : "Play")
    play.disabled = pin.disabled = timeline.disabled = !now.ready
    step.disabled = !now.ready || now.ended
    resize(speed, now.speeds.length, (i) => h("option", {value: now.speeds[i]},
      i + 1 < now.speeds.length ? `${now.speeds[i]} steps/s` : "Full speed"))
    if (speed.dataset.sent !== String(now.speed)) speed.value = speed.dataset.sent = now.speed
    if (!held) Object.assign(timeline, {max: Math.max(now.last, now.planned), value: now.step})
    write(count, `Step ${now.step}`)
    write(status, now.status)
    status.classList.toggle("busy", now.busy)
    cancel.hidden = !now.busy
  }
}
