function mount(root, send) {
  let running
  const lessMotion = matchMedia("(prefers-reduced-motion: reduce)")
  const question = h("p"), options = h("div.options"), verdict = h("span.grow", {role: "status"})
  const run = h("button.run", {onclick: firstClick(() => send(running ? ["stop"] : ["run", lessMotion.matches]))})
  root.append(h("h2", {}, "Predict, then run"), question, options, h("div.row", {}, run, verdict))
  return (now) => {
    // The answer holds for the lesson's own setting, so it is not marked beside another.
    const {chosen, answer, settled, changed} = now, revealed = answer !== null, marked = revealed && !changed
    running = now.running
    write(question, now.predict)
    const option = () => h("button.option", {onclick: (event) => send(["predict", event.target.textContent])})
    resize(options, now.options.length, option).forEach((button, i) => {
      const text = now.options[i]
      write(button, text)
      Object.assign(button, {ariaPressed: text === chosen, disabled: settled})
      button.classList.toggle("right", marked && text === answer)
      button.classList.toggle("wrong", marked && text === chosen && text !== answer)
    })
    write(run, running ? "Stop" : revealed ? "Run again" : "Run")
    run.disabled = chosen === null
    const after = changed ? "The question was about another setting. Reset goes back to it."
      : chosen === answer ? "As you predicted." : "Not what you predicted."
    const before = chosen === null ? "Choose one first." : settled ? "Your prediction stands." : ""
    write(verdict, running ? "Running…" : revealed ? after : before)
  }
}
