"""Numbers as text for people. None comes out as a negative zero, or as a rounding error."""

#: A value that is this much smaller than those beside it is a rounding error.
_NEGLIGIBLE = 1e-9


def fixed_text(value: float, decimals: int) -> str:
    """Such as "1,234.50"."""
    return f"{value:z,.{decimals}f}"


def percent_text(fraction: float, decimals: int = 0) -> str:
    """Such as "12%"."""
    return f"{fraction:z.{decimals}%}"


def short_text(value: float, beside: float = 0.0, digits: int = 3) -> str:
    """A few significant digits. `beside` is the size of the numbers that it is shown with."""
    return "0" if abs(value) <= _NEGLIGIBLE * abs(beside) else f"{value:.{digits}g}"
