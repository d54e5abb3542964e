"""How a value for each feature is shown: as a picture if they are pixels, or else by name."""

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from metricscope.data.descriptors.pixels import Pixels
from metricscope.experiment.study import Study

_LONGEST_SIDE = 64


@dataclass(frozen=True)
class FeatureLayout:
    """Pictures are for explanation.js: a byte a pixel, where 128 is zero if it is signed."""

    #: (height, width) where the features are pixels, row by row, with any colours side by side.
    shape: tuple[int, int] | None
    names: tuple[str, ...] | None

    @classmethod
    def of(cls, study: Study) -> "FeatureLayout":
        """The layout of a Study's features."""
        data = study.dataset
        names = data.feature_names if data.descriptor is None else None
        return study.training.cached(("feature layout",), lambda: cls(_pixel_shape(study), names))

    def name(self, feature: int) -> str:
        """What to call a feature."""
        return str(self.names[feature]) if self.names else f"Feature {feature + 1}"

    def item(self, features: np.ndarray) -> dict[str, Any]:
        """An item in grey, over its own range."""
        grey = self._pixels(features).mean(axis=2)
        return _picture(grey - grey.min(), signed=False)

    def weights(self, weights: np.ndarray) -> dict[str, Any]:
        """A direction, by its `strongest` colours."""
        return _picture(self.strongest(weights), signed=True)

    def strongest(self, weights: np.ndarray) -> np.ndarray:
        """Each pixel's strongest colour. A mean would hide a contrast between colours."""
        pixels = self._pixels(weights)
        strongest = np.abs(pixels).argmax(axis=2, keepdims=True)
        return np.take_along_axis(pixels, strongest, axis=2)[..., 0]

    def parts(self, parts: np.ndarray) -> dict[str, Any]:
        """Each pixel's total over its colours."""
        return _picture(self._pixels(parts).sum(axis=2), signed=True)

    def _pixels(self, values: np.ndarray) -> np.ndarray:
        assert self.shape is not None
        return values.astype(np.float32).reshape(*self.shape, -1)


def _pixel_shape(study: Study) -> tuple[int, int] | None:
    data = study.dataset
    if isinstance(data.descriptor, Pixels):
        return data.descriptor.height, data.descriptor.width
    if data.descriptor is not None or data.images is None or study.kind != "vectors":
        return None
    # Features that came with pictures are their pixels if they differ in brightness alone.
    picture, features = data.images[0], study.X[0].astype(float)
    if getattr(picture, "size", 0) != features.size or picture.ndim not in (2, 3):
        return None
    a, b = picture.ravel() - picture.mean(), features - features.mean()
    return picture.shape[:2] if a @ b > 0.99 * np.sqrt((a @ a) * (b @ b)) else None


def _picture(values: np.ndarray, signed: bool) -> dict[str, Any]:
    if max(values.shape) > _LONGEST_SIDE:
        factor = -(-max(values.shape) // _LONGEST_SIDE)
        values = np.asarray(Image.fromarray(values).reduce(factor))
    values = values / (np.abs(values).max() or 1)
    levels = np.rint(128 + 127 * values if signed else 255 * values).astype(np.uint8)
    text = base64.b64encode(levels.tobytes()).decode()
    return {"width": levels.shape[1], "levels": text, "signed": signed}
