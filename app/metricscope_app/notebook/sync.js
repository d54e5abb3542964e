const PATIENCE = 2500 // milliseconds

function mount(root, send, view) {
  const note = h("div.note", {role: "status", hidden: true},
    h("b", {}, "The kernel is not answering. "),
    "Unless another cell is running, run this cell again to bring the dashboard back.")
  root.append(note)
  let question = null, newlyDrawn = true, timer

  function setState(usable, lost) {
    note.hidden = !lost
    const layout = view.el.nextElementSibling
    if (!layout) return
    layout.inert = !usable
    layout.style.opacity = lost ? 0.4 : ""
  }

  // There is no heartbeat, which would keep a hub from ever finding the kernel idle.
  function ask() {
    if (question !== null) return
    question = String(Math.random())
    const repeat = (wait) => {
      send([question, newlyDrawn])
      timer = setTimeout(() => {
        setState(false, true)
        if (view.model.document) repeat(2 * wait)
      }, wait)
    }
    repeat(PATIENCE)
  }

  // JupyterLab takes an output off this list when its kernel restarts or dies.
  const listed = () => view.root.model.id in (window.PyViz?.kernels ?? {})
  const watch = listed() && setInterval(() => {
    if (listed()) return
    clearInterval(watch)
    setState(false, true)
  }, 500)

  view.root.ready.then(() => {
    setState(false, false)
    ask()
    for (const kind of ["pointerenter", "pointerdown", "focusin"]) {
      view.parent.el.addEventListener(kind, ask)
    }
  })

  return ([answered, events]) => {
    if (answered !== question) return
    clearTimeout(timer)
    question = null
    newlyDrawn = false
    // Not at once, as the answer is itself part of a patch that is being applied.
    queueMicrotask(() => {
      view.model.document.apply_json_patch({events})
      setState(true, false)
    })
  }
}
