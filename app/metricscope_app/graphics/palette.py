"""The colours of the dashboard, the lessons, the notebook figures and the exported plots.

They follow Okabe and Ito's, so that colour-blind readers can tell them apart, and are adjusted to
stand out on both light and dark backgrounds.
"""

BLUE, ORANGE, GREEN, PINK = "#2b8cd6", "#e08a00", "#009e73", "#cc79a7"
RED, SKY, YELLOW, GREY = "#d55e00", "#7ccbf5", "#c9b800", "#8a94a0"
#: For classes, methods or runs, in the order in which they are given out.
COLOURS = (BLUE, ORANGE, GREEN, PINK, RED, SKY, YELLOW, GREY)


def colour(number: int) -> str:
    """The colour of a class or a run. After the last, they start again."""
    return COLOURS[number % len(COLOURS)]
