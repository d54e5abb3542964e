/**
 * The numbers that a typed text can mean: none, one, or two where it is unclear.
 * "0,5" and "1,234.5" have one. "2,000" is 2000 or 2, unless the number must be `whole`.
 */
function readings(typed, whole) {
  const text = typed.replace("−", "-").replace(/(?<=\d)[\s_'’](?=\d{3})/g, "")
  const written = (point, between) =>
    new RegExp(`^[-+]?(\\d*|[1-9]\\d{0,2}([${between}]\\d{3})+)([${point}]\\d*)?(e[-+]?\\d+)?$`, "i").test(text)
      ? parseFloat(text.replaceAll(between, "").replace(point, "."))
      : NaN
  const withPoint = written(".", ","), withComma = written(",", ".")
  // The page itself writes a decimal point, so a point is never taken for a mark of thousands...
  if (!text.includes(",") && !isNaN(withPoint) && !whole) return [withPoint]
  // ...and a whole number is not written with decimals.
  if (whole && /^[1-9]\d{0,2}(,\d{3})+$/.test(text)) return [withPoint]
  return [...new Set([withPoint, withComma])].filter((value) => !isNaN(value))
}

/** {value} for a text that a field takes, or else {problem}, in the field's own words. */
function readField(text, field) {
  const word = field.options.find(([, name]) => name.toLowerCase() === text.toLowerCase())
  if (word) return {value: word[0]}
  const {least, most, whole, range} = field.span, found = readings(text, whole), [value] = found
  if (found.length > 1) return {problem: `“${text}” could mean ${found.join(" or ")}. Type one of those.`}
  if (isFinite(value) && value >= least && value <= (most ?? Infinity) && (!whole || Number.isSafeInteger(value))) return {value}
  // A true minus sign, as a line may break after a hyphen.
  const allowed = [range.replaceAll("-", "−"), ...field.options.map(([, name]) => name)].join(", or ")
  return {problem: `${field.title} cannot be ${text ? `“${text.slice(0, 24)}”` : "empty"}. Use ${allowed}.`}
}
