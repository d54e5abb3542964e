"""A linear model as one matrix and offset, for any vector index."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.experiment.model.portable import DENSE_TITLE, dense_files, onnx_bytes
from metricscope.experiment.model.quantized import QuantizedMetric, levels
from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.support.atomic import PathLike, write_file

_LINEAR = VectorMetric.embed, QuantizedMetric.embed


@dataclass(frozen=True, eq=False)
class LinearMap:
    """z = x @ matrix + offset, then scaled to length 1 if `normalize`.

    Centring, scaling and PCA are folded in. L2 distances between the z are the model's distances.
    In a model that was cut to int8 or binary, they are the distances between `quantize`'s codes.
    """

    matrix: np.ndarray
    offset: np.ndarray
    normalize: bool
    #: The name of each row of `matrix`, where the features have names.
    feature_names: tuple[str, ...] | None = None
    #: "float32", "int8" or "binary", and what int8 multiplies by before it rounds.
    precision: str = "float32"
    scale: float = 1.0

    @classmethod
    def of(
        cls, metric: Metric, item_shape: tuple[int, ...], feature_names: tuple[str, ...] | None
    ) -> "LinearMap":
        """The map of a metric. Raises InputError unless that is linear in the features."""
        if not isinstance(metric, VectorMetric):
            raise InputError(
                "This model's distance is not one between vectors, so no vector index can serve "
                "it. Search with nearest."
            )
        by_matrix = len(item_shape) == 1 and type(metric).embed in _LINEAR
        affine = metric.affine(item_shape[0]) if by_matrix else None
        if affine is None:
            raise InputError(
                "This model is not linear in its features, so it has no matrix. "
                "Put the vectors from transform into an L2 index instead."
            )
        coded = (metric.precision, metric.scale) if isinstance(metric, QuantizedMetric) else ()
        return cls(*affine, bool(metric.cosine), feature_names, *coded)

    def __call__(self, X: Any) -> np.ndarray:
        """The vectors for an L2 index: for stored items and for queries alike."""
        Z = np.atleast_2d(X) @ self.matrix + self.offset
        return VectorMetric(cosine=self.normalize).embed(Z)

    def quantize(self, Z: Any) -> np.ndarray:
        """Vectors as an index stores them: float32, int8, or bits packed eight to a uint8."""
        values = levels(np.atleast_2d(Z), self.precision, self.scale)
        if self.precision == "binary":
            return np.packbits(values > 0, axis=1)
        return values.astype(self.precision)

    def inner_product_items(self, X: Any) -> np.ndarray:
        """The vectors to store in an inner-product index: [z, −‖z‖²/2]."""
        # [q, 1]·[z, −‖z‖²/2] = (‖q‖² − ‖q − z‖²)/2, which is largest for the nearest z.
        Z = self(X)
        return np.column_stack([Z, -squared_norms(Z) / 2])

    def inner_product_queries(self, X: Any) -> np.ndarray:
        """The vectors to ask an inner-product index with: [z, 1]."""
        Z = self(X)
        return np.column_stack([Z, np.ones(len(Z))])

    def to_npz(self) -> bytes:
        """The fields as an .npz file, which needs only NumPy to read."""
        file = io.BytesIO()
        held = {name: value for name, value in vars(self).items() if value is not None}
        if self.precision == "float32":
            del held["precision"], held["scale"]
        np.savez(file, **held)
        return file.getvalue()

    def to_onnx(self) -> bytes:
        """An ONNX file that takes "features" and gives "embeddings", as `quantize` has them."""
        return onnx_bytes(self.matrix, self.offset, self.normalize, self.precision, self.scale)

    def dense_files(self) -> dict[str, bytes]:
        """The files of a sentence-transformers Dense module, by name."""
        return dense_files(self.matrix, self.offset, self.normalize, self.precision, self.scale)

    def to_dense_zip(self) -> bytes:
        """`dense_files` as a zip."""
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in self.dense_files().items():
                archive.writestr(name, content)
        return file.getvalue()

    def save_dense(self, folder: PathLike) -> None:
        """Write `dense_files` into a folder that is new, empty, or an earlier such export."""
        path = check_dense_folder(folder)
        path.mkdir(exist_ok=True)
        for name, content in self.dense_files().items():
            write_file(path / name, content)


def check_dense_folder(folder: PathLike) -> Path:
    """The folder's path. Raises InputError if a Dense module there would replace other files."""
    path = Path(folder).expanduser()
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {str(path.parent)!r}. Choose one that exists.")
    readme = path / "README.md"
    is_ours = readme.is_file() and readme.read_bytes().startswith(DENSE_TITLE.encode())
    if path.exists() and not is_ours and (not path.is_dir() or any(path.iterdir())):
        raise InputError(
            f"{str(folder)!r} exists and is no Dense module that Metricscope wrote, so it is "
            "kept. Name a new folder."
        )
    return path
