"""The files that a visitor can download, each made only when it is asked for."""

import io
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from metricscope.errors import InputError
from metricscope.experiment import tables
from metricscope.experiment.live.frame import Frame
from metricscope.experiment.live.run import Run
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.linear import LinearMap
from metricscope.experiment.model_file import SUFFIX, model_bytes
from metricscope.learners.metric import AffineStage, VectorMetric
from metricscope.learners.step import Step
from metricscope_app.exports.learned import TABLES, tables_of


@dataclass(frozen=True, eq=False)
class Moment:
    """A run as it stood when the visitor asked."""

    run: Run
    step: Step
    #: Whether the visitor has scored that step on the test items.
    test: bool
    #: The visitor's own files, for the script.
    files: Sequence[str] = ()

    def file_name(self, ending: str) -> str:
        """Such as plants-drml-scores.csv, with nothing in it that a file system refuses."""
        return file_name(self.run.study.dataset.name, self.run.spec.method, ending)


def file_name(data: str, subject: str, ending: str) -> str:
    """A download's name, from that of its data set."""
    return re.sub(r"\W+", "-", f"{data[:60]} {subject}").strip("-") + ending


@dataclass(frozen=True)
class Download:
    """One kind of file."""

    title: str
    about: str
    ending: str
    make: Callable[[Moment], bytes]
    suits: Callable[[Frame], bool] = lambda frame: True


def _report(moment: Moment) -> bytes:
    from metricscope_app.exports.report import html_report

    return html_report(moment.run, moment.step, test=moment.test, files=moment.files).encode()


def _plots(format: str, moment: Moment) -> bytes:
    from metricscope_app.exports.plots import frame_image, plots_of

    frame, file = moment.run.frame(moment.step), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in plots_of(frame):
            archive.writestr(f"{name}.{format}", frame_image(moment.run, frame, name, format))
    return file.getvalue()


#: (title, description, ending, writer) of each file of a linear model.
LINEAR_FILES: dict[str, tuple[str, str, str, Callable[[LinearMap], bytes]]] = {
    "matrix": (
        "Matrix",
        "The linear map and its offset, for NumPy.",
        "-matrix.npz",
        LinearMap.to_npz,
    ),
    "onnx": ("ONNX", "A graph from features to embeddings.", ".onnx", LinearMap.to_onnx),
    "dense": (
        "Dense module",
        "A zip of a folder, to add to a sentence-transformers encoder.",
        "-dense.zip",
        LinearMap.to_dense_zip,
    ),
}


#: How each file of a model is written, by its key in DOWNLOADS.
MODEL_WRITERS: dict[str, Callable[[Model], bytes]] = {
    "model": model_bytes,
    "distance": partial(model_bytes, distance_only=True),
    **{
        key: partial(lambda write, model: write(model.linear_map()), write)
        for key, (*_, write) in LINEAR_FILES.items()
    },
}


def _model_file(key: str, moment: Moment) -> bytes:
    return MODEL_WRITERS[key](Model.from_run(moment.run, moment.step))


def _is_linear(frame: Frame) -> bool:
    metric = frame.step.metric
    is_affine = all(isinstance(stage, AffineStage) for stage in metric.stages)
    return isinstance(metric, VectorMetric) and is_affine


def _learned(name: str, title: str, about: str) -> Download:
    """One of the TABLES."""

    def make(moment: Moment) -> bytes:
        frame = moment.run.frame(moment.step)
        if name not in tables_of(frame):
            raise InputError(f"The step that is kept has no {title}. Go to another step first.")
        return TABLES[name](moment.run, frame).to_csv()

    return Download(title, about, f"-{name}.csv", make, lambda frame: name in tables_of(frame))


_MODELS = {
    "model": Download(
        "Model",
        "For ms.load_model and metricscope query. It holds your items' embeddings, ids and labels, "
        "so share it as you would the data.",
        SUFFIX,
        partial(_model_file, "model"),
    ),
    "distance": Download(
        "Distance alone",
        "The same model with no items, ids or labels. It holds what was fitted to them, such as "
        "means and principal axes, and the names of files and columns.",
        "-distance" + SUFFIX,
        partial(_model_file, "distance"),
    ),
    **{
        key: Download(title, about, ending, partial(_model_file, key), _is_linear)
        for key, (title, about, ending, _) in LINEAR_FILES.items()
    },
}
_TABLES = {
    "embeddings": Download(
        "Embeddings",
        "Every item's learned vector, with its id, label and split.",
        "-embeddings.csv",
        lambda moment: tables.embeddings_csv(moment.run, moment.step),
        lambda frame: isinstance(frame.step.metric, VectorMetric),
    ),
    "neighbours": Download(
        "Neighbours",
        "The nearest items of the validation queries, with their distances.",
        "-neighbours.csv",
        lambda moment: tables.neighbours_csv(moment.run, moment.step),
    ),
    "scores": Download(
        "Scores",
        "Learned beside plain, and on the test items if you have scored them.",
        "-scores.csv",
        lambda moment: tables.scores_csv(moment.run, moment.step, test=moment.test),
    ),
    "confusions": _learned("confusions", "Confusions", "Which classes are taken for which."),
    "M": _learned("matrix", "M", "The learned matrix, with all its rows."),
    "directions": _learned(
        "directions", "Directions", "The most stretched ones, as weights on the features."
    ),
    "divergences": _learned("divergences", "Divergences", "The α and β of each small manifold."),
}
_PICTURES = {
    "report": Download(
        "Report",
        "Scores, plots, neighbours and settings, as one web page.",
        "-report.html",
        _report,
    ),
    "png": Download(
        "Plots as PNG", "A zip of pictures, for slides.", "-png.zip", partial(_plots, "png")
    ),
    "svg": Download(
        "Plots as SVG", "A zip of drawings, for papers.", "-svg.zip", partial(_plots, "svg")
    ),
}
#: The downloads by key, under their headings.
GROUPS = {"The model": _MODELS, "Report and plots": _PICTURES, "Tables, as CSV": _TABLES}
DOWNLOADS = {key: entry for group in GROUPS.values() for key, entry in group.items()}
