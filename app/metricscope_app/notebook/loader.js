// Draws a saved dashboard in the place of its note. The note stays if that cannot be done.

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds))

/** The first true value of `look`, or its last one when the seconds are up. */
async function waitFor(look, seconds) {
  const end = Date.now() + 1000 * seconds
  let found
  while (!(found = look()) && Date.now() < end) await pause(100)
  return found
}

async function unpack(page) {
  const bytes = Uint8Array.from(atob(page), (letter) => letter.charCodeAt(0))
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))
  return new Response(stream).text()
}

async function load(script, target, version, id, page) {
  const note = script.previousElementSibling, words = note.textContent
  note.textContent = "Loading the dashboard…"
  setTimeout(() => { note.textContent = words }, 3000)

  // JupyterLab lists the output just after this script, and after a reload finds the kernel later.
  await pause(0)
  const kernel = window.PyViz?.kernels?.[id]
  const connect = () => {
    const comm = kernel.connectToComm(target)
    return comm.active && comm
  }
  const connected = kernel && await waitFor(connect, 10)
  const request = (what) => new Promise((resolve) => {
    const comm = connect()
    comm.onMsg = (message) => resolve(message.content.data)
    comm.open(what)
  })

  const loaded = () => {
    const bokeh = window.Bokeh?.versions?.get(version) ?? window.Bokeh
    return bokeh?.version === version && bokeh.Panel && window.PyViz?.comm_manager
  }
  const fetchLibraries = async () => {
    const {markup, scripts} = await request({})
    if (loaded() || window.metricscopeLibraries === version) return // another output was quicker
    window.metricscopeLibraries = version
    for (const html of markup) document.body.insertAdjacentHTML("beforeend", html)
    for (const text of scripts) {
      document.head.append(Object.assign(document.createElement("script"), {text}))
    }
  }
  if (!await waitFor(loaded, 1) && connected) fetchLibraries()
  if (connected) page ??= (await request({page: id})).page
  if (!page) return
  while (!loaded()) await pause(200)
  note.replaceWith(document.createRange().createContextualFragment(await unpack(page)))
}
