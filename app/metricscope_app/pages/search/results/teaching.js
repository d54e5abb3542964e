/** Alike and Different. `judge` is given true or false. */
function judgeButtons(judge) {
  const button = (alike, sign, word) =>
    h(`button.${word.toLowerCase()}`, {onclick: firstClick(() => judge(alike)), ariaLabel: word, title: `${word} (${word[0]})`},
      h("i", {ariaHidden: true}, sign), h("span", {}, word))
  return h("div.judge", {}, button(true, "✓", "Alike"), button(false, "✕", "Different"))
}

/** The pair to judge next, and the marks with their verdict. Returns [elements, the function that shows them]. */
function teachingPanel(send, faces) {
  let pair
  const two = h("div.two", {}, ...[0, 1].map(() => itemFace((item) => send(["pick", item]))))
  const judge = (alike) => pair && send(["mark", pair[0].item, pair[1].item, alike])
  const skip = h("button.chip", {onclick: () => send(["skip", pair[0].item, pair[1].item])}, "Skip")
  const next = h("section.sheet.next", {ariaLabel: "Judge next", judge},
    h("div.row", {}, h("h2.grow", {title: "The pair that the distance can learn most from"}, "Judge next"), skip),
    two, judgeButtons(judge))

  // These are never disabled, which would take the keyboard's focus away.
  const action = (name, text) => h("button.chip", {onclick() { this.ariaDisabled === "true" || send([name]) }}, text)
  const undo = action("undo", "Undo"), clear = action("clear", "Clear")
  const count = h("h2.grow.tally"), room = h("p.room"), outcome = h("b"), sentence = h("span")
  const verdict = h("p.verdict", {role: "status"}, outcome, sentence)
  const hint = h("p.hint", {}, "Mark neighbours as alike or different, and the distance learns what you mean. ",
    h("span.keys", {}, "Keys: A, D, U to undo, and the arrows."))
  const marks = h("section.sheet.marks", {ariaLabel: "Your marks"}, h("div.row", {}, count, undo, clear), room, verdict, hint)

  return [[next, marks], (now) => {
    const [alike, different] = now.counts, total = alike + different
    const none = now.saved ? "No new marks" : "No marks yet"
    write(count, total === 1 ? "1 mark" : total ? `${total.toLocaleString("en")} marks` : none)
    count.title = `${alike} alike, ${different} different`
    undo.ariaDisabled = !now.undo
    clear.ariaDisabled = !total
    room.hidden = !now.room
    if (now.room) {
      const [people, disputed] = now.room
      write(room, `The room is teaching one distance. ${people} ${people === 1 ? "person has" : "people have"} marked` +
        (disputed ? `, and they disagree on ${disputed} ${disputed === 1 ? "pair" : "pairs"}.` : "."))
    }
    verdict.hidden = !now.verdict
    hint.hidden = Boolean(now.verdict)
    if (now.verdict) {
      verdict.dataset.outcome = now.verdict[0]
      verdict.ariaBusy = !now.current
      const [first, ...rest] = now.verdict[1].split(/(?<=\.) /)
      write(outcome, `${first} `)
      write(sentence, rest.join(" "))
    }
    pair = now.pair
    next.hidden = !pair
    if (pair) pair.forEach((card, i) => faces.show(two.children[i], card))
  }]
}
