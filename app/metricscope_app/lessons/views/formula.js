let katex

function mount(root) {
  const pieces = h("div.pieces"), where = h("small")
  root.append(pieces, where)
  return ([formula, meaning], source) => {
    if (!source) return
    if (!katex) {
      const module = {}
      new Function("module", "exports", source)(module, {})
      katex = module.exports
    }
    resize(pieces, formula.length, () => h("div")).forEach((piece, i) => {
      if (piece.tex === formula[i]) return
      piece.tex = formula[i]
      katex.render(piece.tex, piece, {output: "mathml", displayMode: true, throwOnError: false, strict: false})
    })
    write(where, meaning)
  }
}
