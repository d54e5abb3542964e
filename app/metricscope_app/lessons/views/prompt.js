function mount(root, send) {
  let running
  const lessMotion = matchMedia("(prefers-reduced-motion: reduce)")
  const question = h("p"), options = h("div.options"), verdict = h("span.grow", {role: "status"})
  const run = h("button.run", {onclick: () => send(running ? ["stop"] : ["run", lessMotion.matches])})
  root.append(h("h2", {}, "Predict, then run"), question, options, h("div.row", {}, run, verdict))
  return (now) => {
    const {chosen, answer} = now, revealed = answer !== null
    running = now.running
    write(question, now.predict)
    const option = () => h("button.option", {onclick: (event) => send(["predict", event.target.textContent])})
    resize(options, now.options.length, option).forEach((button, i) => {
      const text = now.options[i]
      write(button, text)
      Object.assign(button, {ariaPressed: text === chosen, disabled: revealed || running})
      button.classList.toggle("right", text === answer)
      button.classList.toggle("wrong", revealed && text === chosen && text !== answer)
    })
    write(run, running ? "Stop" : revealed ? "Run again" : "Run")
    run.disabled = chosen === null
    const result = chosen === answer ? "As you predicted." : "Not what you predicted."
    write(verdict, running ? "Running…" : revealed ? result : chosen === null ? "Choose one first." : "")
  }
}
