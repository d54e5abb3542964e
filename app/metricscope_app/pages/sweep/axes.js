function mount(root, send) {
  const title = h("h2"), about = h("small")
  const axes = ["First", "Second"].map((which) => {
    const swept = () => send(["swept", axes.map(({menu}) => menu.value).filter(Boolean)])
    const menu = h("select", {ariaLabel: `${which} setting`, onchange: swept})
    const typed = () => send(["values", menu.value, box.value])
    const box = h("input", {
      type: "text", ariaLabel: `${which} setting's values`, placeholder: "Values, with commas between",
      onchange: typed,
      onkeydown: (event) => void (event.key === "Enter" && typed()), // JupyterLab cancels that change
    })
    return {menu, box, row: h("div.axis", {}, h("span", {}, `${which} setting`), menu, box)}
  })
  root.append(title, ...axes.map(({row}) => row), about)
  return (now) => {
    write(title, `Next sweep: ${now.method} on ${now.data}`)
    write(about, now.settings.length
      ? "Type values with commas between, or clear the box for the usual ones. The other settings stay as they are at the side."
      : "This method has no setting to sweep. Choose another at the side.")
    axes.forEach(({menu, box, row}, i) => {
      const [name = "", text = ""] = now.axes[i] ?? []
      const others = now.settings.filter(([other]) => other !== now.axes[0][0])
      fillMenu(menu, i ? [["", "None"], ...others] : now.settings, name)
      if (box.sent !== name + text || !box.value) box.value = text // leaves alone what is being typed
      Object.assign(box, {sent: name + text, hidden: !name})
      row.hidden = now.settings.length <= i
    })
  }
}
