"""Whether this process is a command that never hands a learner to scikit-learn."""

_declared = False


def declare() -> None:
    """Say that it is. Learners that are imported after this do without scikit-learn's bases."""
    global _declared
    _declared = True


def is_declared() -> bool:
    """Whether `declare` has been called."""
    return _declared
