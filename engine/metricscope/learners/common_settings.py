"""The settings that several methods have, each declared once."""

from typing import Any

from metricscope.learners.preprocessing.kernel_features import ALL_KERNELS
from metricscope.settings import AUTO, setting

#: On the samples, this keeps new classes within reach and costs the training classes little.
PLAIN_WEIGHT = 0.75


def step_limit(usual: int, slider: int, *, auto: bool = False, tuned: bool = True) -> Any:
    """Declare `max_iter`, whose default is `usual`, or "auto" if `auto`.

    If it is `tuned`, "auto" stops where validation is best, after at most `usual` steps.
    """
    return setting(
        AUTO if auto else usual,
        "Steps",
        "The most optimiser steps to take."
        + (" Stopping early guards against overfitting." if tuned else ""),
        limits=(0, 100_000),
        slider=(0, slider),
        trials=(usual,) if tuned else (),
        advanced=True,
    )


def tolerance_setting(default: float = 1e-5) -> Any:
    """Declare `tolerance`, the optimiser's stopping rule."""
    return setting(
        default,
        "Tolerance",
        "Learning stops when steps lower the cost by less than this fraction of its whole fall.",
        limits=(0.0, 1.0),
        slider=(1e-9, 0.1),
        log=True,
        advanced=True,
    )


def learning_setting() -> Any:
    """Declare `learning`, which lets the search choose the plain distance."""
    return setting(
        True,
        "Learn",
        "Whether to learn at all. The search turns this off if the plain distance is best.",
        choices=(True, False),
        advanced=True,
    )


def kernel_choice() -> Any:
    """Declare `kernel`."""
    return setting(
        None,
        "Kernel",
        "The kernel in whose feature space the distance is learned. None keeps the method linear.",
        choices=(None, *ALL_KERNELS),
        trials=("rbf",),
    )


def bandwidth_setting(default: Any, trials: tuple[float, ...]) -> Any:
    """Declare a kernel's `bandwidth`."""
    return setting(
        default,
        "Kernel width",
        "The kernel's width, as a multiple of the width that the training data suggest.",
        symbol="σ",
        limits=(1e-3, 1e3),
        slider=(0.1, 10.0),
        log=True,
        trials=trials,
        advanced=True,
    )


def landmarks_setting() -> Any:
    """Declare a kernel's `n_landmarks`."""
    return setting(
        2000,
        "Landmarks",
        "The most training items that the kernel compares each item with. More cost more time.",
        limits=(2, 50_000),
        slider=(20, 3000),
        log=True,
        advanced=True,
    )


def plain_weight_setting(tuned: bool = True, adaptive: bool = False) -> Any:
    """Declare `plain_weight`, for a method that would discard what only other classes differ in."""
    default = "if useful" if adaptive else PLAIN_WEIGHT
    choice = f' "if useful" is {PLAIN_WEIGHT}, or 0 where noise swamps the plain distance.'
    return setting(
        default,
        "Plain weight",
        "The fraction of the squared distance that stays plain, so that classes outside the "
        "training data can still be told apart. 0 is the method as its paper has it."
        + choice
        * adaptive,
        choices=(default,) if adaptive else (),
        limits=(0.0, 1.0),
        trials=(default, 0.0) if tuned else (),
    )
