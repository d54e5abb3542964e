"""Generated data sets, each of which makes one thing about metric learning visible."""

import numpy as np


def stripes(size: int = 300) -> tuple[np.ndarray, np.ndarray]:
    """Two long, thin, tilted stripes in 2-D. The direction of most variance tells nothing."""
    rng = np.random.default_rng(0)
    y = np.arange(size) % 2
    along, across = rng.normal(0, 4, size), y - 0.5 + rng.normal(0, 0.2, size)
    cos, sin = np.cos(np.pi / 6), np.sin(np.pi / 6)
    return np.column_stack([along, across]) @ np.array([[cos, sin], [-sin, cos]]), y


def rods(size: int = 300) -> tuple[np.ndarray, np.ndarray]:
    """Three parallel rods in 3-D. Seen end on, they are three round clusters."""
    rng = np.random.default_rng(0)
    y = np.arange(size) % 3
    angle = 2 * np.pi * y / 3
    centres = np.column_stack([np.zeros(size), np.cos(angle), np.sin(angle)])
    rotation = np.array([[2, 2, 1], [-2, 1, 2], [1, -2, 2]]) / 3
    return (centres + rng.normal(0, [8, 0.35, 0.35], (size, 3))) @ rotation, y


def rings(size: int = 300) -> tuple[np.ndarray, np.ndarray]:
    """Three concentric rings in 2-D, which no linear map pulls apart."""
    rng = np.random.default_rng(0)
    y = np.arange(size) % 3
    angle, radius = rng.uniform(0, 2 * np.pi, size), 1 + y + rng.normal(0, 0.15, size)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), y


def noise(size: int = 200) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian noise in 100 dimensions under four labels that mean nothing."""
    return np.random.default_rng(0).normal(size=(size, 100)), np.arange(size) % 4


def sources(size: int = 400, length: int = 128) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Simulated EEG: trials (size, length, 16), their classes, and the sources' weights (4, 16).

    Each class raises the power of one of four quiet sources, which lie under neighbouring channels.
    Eleven louder sources reach all the channels, and their power changes from trial to trial.
    """
    rng = np.random.default_rng(0)
    y, channels = np.arange(size) % 4, np.arange(16)
    telling = np.exp(-0.5 * ((channels - np.array([[1.5], [5.5], [9.5], [13.5]])) / 1.3) ** 2)
    mixing = np.vstack([telling, rng.normal(0, 0.5, (11, 16))])
    log_amplitudes = np.hstack(
        [0.5 * np.eye(4)[y] + rng.normal(0, 0.1, (size, 4)), rng.normal(0.5, 0.7, (size, 11))]
    )
    activity = rng.normal(size=(size, length, 15)) * np.exp(log_amplitudes)[:, None]
    return activity @ mixing + rng.normal(0, 0.05, (size, length, 16)), y, telling
