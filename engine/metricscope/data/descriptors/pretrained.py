"""Embeddings of pictures and texts by a pretrained model."""

import os
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from metricscope.data.descriptor import Descriptor
from metricscope.data.encoders.extra import available, missing
from metricscope.errors import InputError
from metricscope.settings import setting

__all__ = ["PICTURE_MODEL", "TEXT_MODEL", "Pretrained", "available", "missing"]

PICTURE_MODEL, TEXT_MODEL = "facebook/dinov2-small", "sentence-transformers/all-MiniLM-L6-v2"
#: The default models are fixed at these commits, which the samples were embedded with.
REVISIONS = {
    PICTURE_MODEL: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    TEXT_MODEL: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


class Pretrained(Descriptor):
    """Embeds pictures or texts by a pretrained model, with its own preprocessing and pooling.

    A picture set gives the mean of its pictures' embeddings. Calling it needs the optional extra
    `pretrained`. The model is downloaded on first use, and embeddings are cached on disk.

    Parameters
    ----------
    model : str or path, optional
        A name on Hugging Face, or a local folder. The default is facebook/dinov2-small for
        pictures, and sentence-transformers/all-MiniLM-L6-v2 for texts.
    revision : str, optional
        A branch, tag or commit of that model.
    size : int or "native", default="native"
        The side in pixels of the picture that the network sees. "native" is the model's own.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.Pretrained(size=112).pinned("pictures").model
    'facebook/dinov2-small'
    """

    name: ClassVar = "pretrained"
    title: ClassVar = "Pretrained model"
    takes: ClassVar = ("pictures", "picture sets", "texts")
    gives: ClassVar = "vectors"

    model: str | None = setting(
        None,
        "Model",
        f"A name on Hugging Face, or a local folder. By default it is {PICTURE_MODEL} for "
        f"pictures, and {TEXT_MODEL} for texts.",
    )
    revision: str | None = setting(None, "Revision", "A branch, tag or commit of that model.")
    size: int | str = setting(
        "native",
        "Picture size",
        "The side in pixels of the picture that the network sees; native is the model's own. "
        "Half the side is about four times as fast.",
        choices=("native",),
        limits=(28, 1024),
        slider=(56, 448),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.model, os.PathLike):
            object.__setattr__(self, "model", os.fspath(self.model))
        for name in ("model", "revision"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str) and value.isprintable() and value):
                raise InputError(f"{name} cannot be {value!r}. Give it as text, or leave it out.")

    def pinned(self, kind: str) -> "Pretrained":
        """Copy this descriptor, naming the exact model and revision that it uses.

        Parameters
        ----------
        kind : {"pictures", "picture sets", "texts"}
            What it is to describe.

        Returns
        -------
        Pretrained
            The copy. To find its revision, a model other than the defaults may be downloaded.
        """
        from metricscope.data.encoders import sources

        model, revision = self._named(kind)
        if revision is None or not sources.EXACT.fullmatch(revision):
            if not available():
                raise missing()
            source = sources.locate(model, revision, "texts" if kind == "texts" else "pictures")
            model, revision = source.model, source.revision
        return replace(self, model=model, revision=revision)

    def matches(self, other: Descriptor | None, kind: str) -> bool:
        if not isinstance(other, Pretrained) or (kind != "texts" and other.size != self.size):
            return False
        # A local folder may be named in several ways, and only the files tell its revision.
        ours, theirs = self._named(kind), other._named(kind)
        if ours == theirs or not available() or (ours[1] and theirs[1] and ours[0] != theirs[0]):
            return ours == theirs
        return vars(self.pinned(kind)) == vars(replace(other.pinned(kind), size=self.size))

    def _named(self, kind: str) -> tuple[str, str | None]:
        """The model and the revision, with the defaults filled in."""
        model = self.model or (TEXT_MODEL if kind == "texts" else PICTURE_MODEL)
        return model, self.revision or REVISIONS.get(model)

    def __call__(self, items: Any) -> np.ndarray:
        from metricscope.data.encoders.contents import kind_of
        from metricscope.data.encoders.embedding import Encoder

        items = items.tolist() if hasattr(items, "iloc") else items
        if isinstance(items, str) or not len(items):
            raise InputError("There are no items to embed. Pass a list of pictures or texts.")
        kind = kind_of(items)
        if not available():
            raise missing()
        exact = self.pinned(kind)
        assert exact.model and exact.revision
        size = None if self.size == "native" else int(self.size)
        encoder = Encoder(exact.model, exact.revision, size)
        if kind != "picture sets":
            return encoder.texts(items) if kind == "texts" else encoder.pictures([items])
        sets = list(items)
        counts = [len(pictures) for pictures in sets]
        if 0 in counts:
            raise InputError(f"Set {counts.index(0)} has no pictures. Leave it out.")
        parts = np.split(encoder.pictures(sets), np.cumsum(counts)[:-1])
        return np.stack([part.mean(axis=0) for part in parts])
