"""The scenes that a lesson can name. A new one is a subclass of Scene, and a line here."""

from metricscope_app.lessons.scenes.base import Scene
from metricscope_app.lessons.scenes.ellipses import Divergence, Paths
from metricscope_app.lessons.scenes.marking import Marking
from metricscope_app.lessons.scenes.pairs import MarkedPairs
from metricscope_app.lessons.scenes.runs import Runs
from metricscope_app.lessons.scenes.scores import Ranks, Threshold
from metricscope_app.lessons.scenes.sphere import Sphere

SCENES: dict[str, type[Scene]] = {
    "runs": Runs,
    "pairs": MarkedPairs,
    "threshold": Threshold,
    "ranks": Ranks,
    "sphere": Sphere,
    "paths": Paths,
    "divergence": Divergence,
    "marking": Marking,
}
