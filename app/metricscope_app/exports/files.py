"""The files that a visitor can download, each made only when it is asked for."""

import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from metricscope.experiment import tables
from metricscope.experiment.live.run import Run
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.linear import LinearMap
from metricscope.experiment.model_file import SUFFIX, model_bytes
from metricscope.learners.metric import AffineStage, VectorMetric
from metricscope.learners.step import Step


@dataclass(frozen=True, eq=False)
class Moment:
    """A run as it stood when the visitor asked."""

    run: Run
    step: Step
    #: Whether the visitor has scored that step on the test items.
    test: bool

    def file_name(self, ending: str) -> str:
        """Such as plants-drml-scores.csv, with nothing in it that a file system refuses."""
        stem = re.sub(r"\W+", "-", f"{self.run.study.dataset.name[:60]} {self.run.spec.method}")
        return stem.strip("-") + ending


@dataclass(frozen=True)
class Download:
    """One kind of file."""

    title: str
    about: str
    ending: str
    make: Callable[[Moment], bytes]
    suits: Callable[[Step], bool] = lambda step: True


def _report(moment: Moment) -> bytes:
    from metricscope_app.exports.report import html_report

    return html_report(moment.run, moment.step, test=moment.test).encode()


def _plots(format: str, moment: Moment) -> bytes:
    from metricscope_app.exports.plots import frame_image, plots_of

    frame, file = moment.run.frame(moment.step), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in plots_of(frame):
            archive.writestr(f"{name}.{format}", frame_image(moment.run, frame, name, format))
    return file.getvalue()


#: (title, description, ending, writer) of each file of a linear model.
LINEAR_FILES: dict[str, tuple[str, str, str, Callable[[LinearMap], bytes]]] = {
    "matrix": ("Matrix", "The matrix and offset, for NumPy.", "-matrix.npz", LinearMap.to_npz),
    "onnx": ("ONNX", "A graph from features to embeddings.", ".onnx", LinearMap.to_onnx),
    "dense": (
        "Dense module",
        "A zip of a folder, to add to a sentence-transformers encoder.",
        "-dense.zip",
        LinearMap.to_dense_zip,
    ),
}


def _linear_file(write: Callable[[LinearMap], bytes], moment: Moment) -> bytes:
    return write(Model.from_run(moment.run, moment.step).linear_map())


def _is_linear(step: Step) -> bool:
    is_affine = all(isinstance(stage, AffineStage) for stage in step.metric.stages)
    return isinstance(step.metric, VectorMetric) and is_affine


DOWNLOADS = {
    "model": Download(
        "Model",
        "For ms.load_model and metricscope query. It holds your items' embeddings, ids and labels, "
        "so share it as you would the data.",
        SUFFIX,
        lambda moment: model_bytes(Model.from_run(moment.run, moment.step)),
    ),
    "distance": Download(
        "Distance alone",
        "The same model with no items, ids or labels. It holds what was fitted to them, such as "
        "means and principal axes, and the names of files and columns.",
        "-distance" + SUFFIX,
        lambda moment: model_bytes(Model.from_run(moment.run, moment.step), distance_only=True),
    ),
    **{
        key: Download(title, about, ending, partial(_linear_file, write), _is_linear)
        for key, (title, about, ending, write) in LINEAR_FILES.items()
    },
    "report": Download(
        "Report",
        "Scores, plots, neighbours and settings, as one web page.",
        "-report.html",
        _report,
    ),
    "embeddings": Download(
        "Embeddings",
        "Every item's learned vector, with its id, label and split. CSV.",
        "-embeddings.csv",
        lambda moment: tables.embeddings_csv(moment.run, moment.step),
        lambda step: isinstance(step.metric, VectorMetric),
    ),
    "neighbours": Download(
        "Neighbours",
        "The nearest items of the validation queries, with their distances. CSV.",
        "-neighbours.csv",
        lambda moment: tables.neighbours_csv(moment.run, moment.step),
    ),
    "scores": Download(
        "Scores",
        "Learned beside plain, and on the test items if you have scored them. CSV.",
        "-scores.csv",
        lambda moment: tables.scores_csv(moment.run, moment.step, test=moment.test),
    ),
    "png": Download(
        "Plots as PNG", "A zip of pictures, for slides.", "-png.zip", partial(_plots, "png")
    ),
    "svg": Download(
        "Plots as SVG", "A zip of drawings, for papers.", "-svg.zip", partial(_plots, "svg")
    ),
}
