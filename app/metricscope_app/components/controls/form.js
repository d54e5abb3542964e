// uses typed.js
const NOTCHES = 100

function menuField(send) {
  let options = "", values = []
  const select = h("select", {onchange: () => send(values[select.selectedIndex])})
  const show = (field) => {
    if (options !== JSON.stringify(field.options)) {
      options = JSON.stringify(field.options)
      values = field.options.map(([value]) => value)
      select.replaceChildren(...field.options.map(([, text]) => h("option", {}, text)))
    }
    select.selectedIndex = values.indexOf(field.value)
    select.ariaLabel = field.title
  }
  return {beside: [select], below: [], show}
}

function switchField(send) {
  const box = h("input", {type: "checkbox", role: "switch", onchange: () => send(box.checked)})
  const show = (field) => Object.assign(box, {checked: field.value, ariaLabel: field.title})
  return {beside: [box], below: [], show}
}

/** A slider for the usual range, a box for any value, and a chip for each word such as None. */
function numberField(tell) {
  // `unanswered` are the values that have been sent and have not come back, oldest first.
  let field, unanswered = []
  const problem = h("small.problem", {role: "alert", hidden: true})
  const mark = (sentence = "") => {
    write(problem, sentence)
    problem.hidden = !sentence
    box.ariaInvalid = Boolean(sentence)
  }
  const send = (value) => {
    mark()
    unanswered.push(value)
    box.value = textOf(value)
    tell(value)
  }
  const wordFor = (value) => field.options.find(([option]) => option === value)
  const textOf = (value) =>
    wordFor(value) ? "" : typeof value === "number" && !field.span.whole ? +value.toPrecision(6) : value
  const exact = () => field.span.whole && !field.span.log
  const scale = (value) => (field.span.log ? Math.log(value) : value)
  const toNotch = (value) => {
    const {low, high} = field.span
    if (exact()) return value
    return (NOTCHES * (scale(Math.max(value, low)) - scale(low))) / (scale(high) - scale(low))
  }
  const fromNotch = (notch) => {
    const {low, high, log, whole} = field.span, fraction = notch / NOTCHES
    if (exact()) return notch
    const value = log ? low * (high / low) ** fraction : low + (high - low) * fraction
    const rounded = Math.min(Math.max(+value.toPrecision(2), low), high)
    return whole ? Math.round(rounded) : rounded
  }
  let edited = false
  const typed = () => {
    if (!edited) return
    edited = false
    const text = box.value.trim(), read = readField(text, field)
    const inUse = wordFor(field.value)?.[1] ?? textOf(field.value)
    if (text === "" && wordFor(field.value)) mark()
    else if (read.problem) mark(`${read.problem} It is still ${inUse}.`)
    else send(read.value)
  }
  const box = h("input.number", {
    type: "text", inputMode: "decimal", oninput: () => (edited = true), onchange: typed,
    onblur: typed, // an edit that restores the old text fires no change
    onkeydown: (event) => {
      if (event.key === "Enter") typed() // JupyterLab cancels that change
      if (event.key === "Escape") revert()
    },
  })
  const revert = () => {
    edited = false
    box.value = textOf(field.value)
    mark()
  }
  const chips = h("span.row")
  const slider = h("input", {
    type: "range",
    oninput: () => (box.value = slider.ariaValueText = fromNotch(+slider.value)),
    onchange: () => send(fromNotch(+slider.value)),
  })
  let shown
  const show = (next, failed) => {
    if (failed && unanswered.length) [shown, unanswered] = [null, []] // no answer will come
    if (shown === JSON.stringify(next)) return // leaves alone what is being typed or dragged
    shown = JSON.stringify((field = next))
    const answered = unanswered.lastIndexOf(field.value)
    unanswered = answered < 0 ? [] : unanswered.slice(answered + 1)
    if (unanswered.length) return // the echo of an older value must not undo a newer one
    const {low, high} = field.span, number = typeof field.value === "number"
    Object.assign(slider, exact() ? {min: low, max: high} : {min: 0, max: NOTCHES})
    if (number && fromNotch(+slider.value) !== field.value) slider.value = toNotch(field.value)
    if (!number) slider.value = slider.min
    slider.classList.toggle("unused", !number)
    const word = wordFor(field.value)
    if (!edited) revert()
    slider.ariaValueText = word?.[1] ?? textOf(field.value)
    slider.ariaLabel = field.title
    box.ariaLabel = `${field.title}, as a number`
    const chip = (i) => h("button.chip", {onclick: () => send(field.options[i][0])})
    resize(chips, field.options.length, chip).forEach((button, i) => {
      write(button, field.options[i][1])
      button.ariaPressed = field.options[i] === word
    })
  }
  return {beside: [chips, box], below: [problem, slider], show}
}

/** A list of fields that keeps each one's elements, and so the keyboard's place, across updates. */
function fieldList(send) {
  const element = h("div.fields"), known = new Map()
  const make = (field) => {
    const kind = field.span ? numberField : field.switch ? switchField : menuField
    const control = kind((v) => send(["set", field.key, v]))
    const name = h("span.name.grow", {}, ...(field.symbol ? [h("var", {}, field.symbol)] : []), field.title)
    const help = h("small")
    const row = h("div.field", {}, h("div.row", {}, name, ...control.beside), ...control.below, help)
    row.dataset.key = field.key
    row.classList.toggle("lead", Boolean(field.lead))
    return {row, show: (now, failed) => (control.show(now, failed), write(help, now.help))}
  }
  const show = (fields, failed) => {
    const rows = fields.map((field) => {
      const id = [field.key, field.title, field.symbol, Boolean(field.span)].join()
      if (!known.has(id)) known.set(id, make(field))
      known.get(id).show(field, failed)
      return known.get(id).row
    })
    for (const row of [...element.children]) if (!rows.includes(row)) row.remove()
    rows.forEach((row, i) => {
      if (element.children[i] !== row) element.insertBefore(row, element.children[i] ?? null)
    })
  }
  return {element, show}
}

function mount(root, send) {
  const plain = fieldList(send), folded = fieldList(send)
  const notes = h("div"), foldedNotes = h("div"), summary = h("summary")
  const action = h("button.action", {onclick: firstClick(() => send(["action"]))})
  const fold = h("details", {}, summary, foldedNotes, folded.element)
  root.append(plain.element, notes, action, fold)
  const paragraphs = (texts = []) => texts.map((text) => h("p.note", {}, text))
  return (form) => {
    plain.show(form.fields, form.failed)
    folded.show(form.folded ?? [], form.failed)
    notes.replaceChildren(...paragraphs(form.notes))
    foldedNotes.replaceChildren(...paragraphs(form.folded_notes))
    write(action, form.action ?? "")
    write(summary, form.fold ?? "")
    action.hidden = !form.action
    fold.hidden = !form.folded?.length
  }
}
