/** In milliseconds. Updates that come more quickly than the first need no easing. */
const SHORTEST_EASE = 70, LONGEST_EASE = 350
const stillness = matchMedia("(prefers-reduced-motion: reduce)")

/** Values part of the way from old to new. A list that has grown starts from its old end. */
function mix(from, to, part) {
  return to.map((value, i) => {
    const old = from[Math.min(i, from.length - 1)]
    return Number.isFinite(old) ? old + part * (value - old) : value
  })
}

/** A state that glides to each new `goal`, in the time that the goal took to come. */
function glider(between) {
  let from, arrived = -Infinity, duration = 0
  return {
    goal: null,
    now() {
      const part = duration ? (performance.now() - arrived) / duration : 1
      return part < 1 ? between(from, this.goal, part) : this.goal
    },
    aim(goal, jump) {
      const gap = performance.now() - arrived
      from = this.now()
      duration = jump || !from || stillness.matches || gap < SHORTEST_EASE ? 0 : Math.min(gap, LONGEST_EASE)
      arrived = performance.now()
      this.goal = goal
    },
  }
}
