"""The views by name. A new view is a subclass of View, and a line here."""

from metricscope_app.components.base import View
from metricscope_app.components.controls.controls import DataControls, MethodControls
from metricscope_app.components.gallery.gallery import Gallery
from metricscope_app.components.playback.candidates import Candidates
from metricscope_app.components.playback.transport import Notices, Transport
from metricscope_app.components.plots.channels import Channels
from metricscope_app.components.plots.curves import CMC, ROC, Cost, Distances
from metricscope_app.components.plots.explanation import LearnedDirections, WhyThisNeighbour
from metricscope_app.components.plots.map import MapView
from metricscope_app.components.plots.metric import AlphaBeta, Matrix, Stretches
from metricscope_app.components.scores.pins import PinStrip
from metricscope_app.components.scores.scores import Scores
from metricscope_app.components.scores.tables import Confusion, Groups, PairContributions

CONTROLS: dict[str, type[View]] = {"data": DataControls, "method": MethodControls}
TOP: dict[str, type[View]] = {
    "transport": Transport,
    "notices": Notices,
    "candidates": Candidates,
    "scores": Scores,
    "pins": PinStrip,
}
BOARD: dict[str, type[View]] = {
    "cost": Cost,
    "roc": ROC,
    "cmc": CMC,
    "distances": Distances,
    "gallery": Gallery,
    "map": MapView,
    "channels": Channels,
    "alpha-beta": AlphaBeta,
    "stretches": Stretches,
    "why": WhyThisNeighbour,
    "directions": LearnedDirections,
    "shares": PairContributions,
    "matrix": Matrix,
    "confusion": Confusion,
    "groups": Groups,
}
VIEWS = CONTROLS | TOP | BOARD
