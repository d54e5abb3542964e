// The browser's half of visit.py. It stands in the page's head, so it runs whatever becomes of Bokeh.
// It says when the server is out of reach, and gets back by loading the page of the same session.

/** `expecting` is false for a page that holds only a message, and so gets no heartbeats. */
function watchConnection({session, expecting}) {
  // In milliseconds. Heartbeats come every second.
  const TICK = 200, SILENCE = 2400, LONGEST_BACK_OFF = 5000, PROBE_TIMEOUT = 3000
  // How long a socket that looks open may stay silent while the server answers other requests.
  // Beats may be queued behind a download, and a first page may be queued behind a room's.
  const GRACE = 6000, OPENING = 20_000
  const KEY = `metricscope-visit ${location.pathname}`, SESSION = /[?&]bokeh-session-id=[^&]*$/
  const LOST = ["Connection lost.", "Reconnecting… Your work is kept for 5 minutes."]
  const UNOPENED = ["No connection to the server.", "Trying again… If this lasts, see the server's log."]
  const AFRESH = ["Connected again.", "The server no longer had your session, so this is the run of the link."]

  // What this tab remembers from one load to the next. A browser may forbid that.
  let visit = {}
  try { visit = JSON.parse(sessionStorage.getItem(KEY)) ?? {} } catch {}
  const remember = (facts) => {
    try { sessionStorage.setItem(KEY, JSON.stringify(Object.assign(visit, facts))) } catch {}
  }
  let leaving = false
  const load = (id) => {
    leaving = true
    remember({session: null})
    if (id) location.replace(`${location.search || "?"}&bokeh-session-id=${id}`)
    else location.reload()
  }

  const resumed = SESSION.test(location.search)
  if (resumed) { // whoever has the id has the session, so it must not get into a shared link
    history.replaceState(null, "", location.pathname + location.search.replace(SESSION, "").replace(/^\?$/, ""))
  } else if (visit.session && visit.search === location.search) {
    // A reload. A duplicated tab inherits the memory too, but of a page that is still beating.
    // That is judged as of when this page was asked for, as a busy server may be slow to send it.
    if (visit.left || performance.timeOrigin - visit.heard > GRACE) load(visit.session)
  }

  const notice = Object.assign(document.createElement("div"), {id: "connection", role: "alert"})
  const say = ([headline, detail], isLost) => {
    notice.replaceChildren(Object.assign(document.createElement("b"), {textContent: headline}), ` ${detail}`)
    document.body.append(notice)
    freeze(isLost)
  }
  let focused
  const freeze = (on) => {
    if (on) for (let inner = document.activeElement; inner; inner = inner.shadowRoot?.activeElement) focused = inner
    document.documentElement.classList.toggle("lost", (lost = on))
    for (const part of document.body.children) {
      if (part !== notice) Object.assign(part, {inert: on, ariaDisabled: on ? "true" : null})
    }
    if (!on) focused?.focus({preventScroll: true})
  }

  let heard = Infinity, beats = 0, closed = false, lost = false, overdue = -Infinity
  let failures = 0, nextProbe = 0, answeringSince = null
  const probe = async () => {
    nextProbe = Infinity
    const options = {cache: "no-store", redirect: "manual", signal: AbortSignal.timeout(PROBE_TIMEOUT)}
    const ask = () => fetch(`${location.pathname.replace(/\/$/, "")}/metadata`, options)
    // A browser keeps six connections for reuse. The first probe tries them all, to drop the dead.
    const count = failures === 0 && answeringSince === null ? 6 : 1
    const reply = await Promise.any(Array.from({length: count}, ask)).catch(() => null)
    // A redirect leads to the server's sign-in page. A proxy with no server behind it gives 404, or 500 and up.
    const answers = reply !== null && reply.status < 404, now = performance.now()
    failures = answers ? 0 : failures + 1
    answeringSince = answers ? (answeringSince ?? now) : null
    nextProbe = now + Math.min(answers ? 1000 : 500 * 2 ** failures, LONGEST_BACK_OFF) * (0.75 + Math.random() / 4)
    // Loads that do not help are spaced further and further apart.
    const loads = visit.loads ?? 0, wait = closed ? 500 * Math.sign(loads) : beats ? GRACE : OPENING
    if (lost && answers && now - answeringSince >= wait * 2 ** Math.min(loads, closed ? 6 : 2)) {
      remember({loads: loads + 1})
      load(session)
    }
  }
  const tick = () => {
    const now = performance.now(), silent = now - heard > (beats ? SILENCE : OPENING)
    // It takes two ticks in quick succession, as a busy page has yet to read its messages.
    if (!lost && (closed || (silent && now - overdue < 2 * TICK))) {
      say(beats ? LOST : UNOPENED, true)
      failures = nextProbe = 0
      answeringSince = null
    }
    if (silent) overdue = now
    if (lost && !leaving && now >= nextProbe) probe()
  }
  if (expecting) {
    addEventListener("load", () => {
      heard = Math.min(heard, performance.now())
      setInterval(tick, TICK)
    })
    // This is how Bokeh reports a websocket that cannot be opened.
    addEventListener("unhandledrejection", (event) => (closed ||= !beats && /websocket|Disconnected/.test(event.reason)))
    for (const name of ["online", "focus"]) addEventListener(name, () => nextProbe < Infinity && (nextProbe = 0))
  }

  window.metricscopeConnection = {
    /** A heartbeat has come. `isNew` is whether no page has held this session before. */
    heard(isNew) {
      if (leaving) return
      heard = performance.now()
      if (lost) (freeze(false), notice.remove())
      if (beats++ === 0 && resumed && isNew && !visit.left) {
        say(AFRESH, false)
        setTimeout(() => lost || notice.remove(), 8000)
      }
      remember({session, search: location.search, heard: Date.now(), left: false, ...(beats > 10 && {loads: 0})})
    },
    closed: () => void (closed = true),
    /** A copy of this tab has taken the session over. */
    replaced: () => leaving || load(null),
    /** The visitor closes or reloads the page, so the server need not wait long for it. */
    leave(sayBye) {
      if (leaving) return
      remember({search: location.search, left: true})
      if (!lost && !closed) sayBye()
    },
  }
}
