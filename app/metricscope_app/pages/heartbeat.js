// Answers the server's heartbeats (transport/visit.py), and passes them on to transport/connection.js.
function mount(root, send, view) {
  const name = Math.random(), link = window.metricscopeConnection
  let holding = false, first = true
  view.model.document.on_event("connection_lost", link.closed)
  addEventListener("pagehide", (event) => event.persisted || link.leave(() => send(["bye", name])))
  return ([, holder]) => {
    if (holding && holder !== name) return link.replaced()
    holding = holder === name
    link.heard(holder === null)
    send([first ? "hello" : "here", name])
    first = false
  }
}
