"""The items that are searched, with what it takes to show them and to check them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.table_features import column_of
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.teaching.marks import Marks
from metricscope.experiment.teaching.suspects import Findings, mislabelled, near_duplicates
from metricscope.experiment.teaching.teacher import Teacher
from metricscope_app.graphics.thumbnails import Portraits, excerpts

CHECKS: dict[str, Callable[[Dataset | Model], Findings]] = {
    "mislabelled": mislabelled,
    "duplicates": near_duplicates,
}
_MOST_PICTURES_KEPT, _MOST_COLUMNS = 600, 10


@dataclass(frozen=True, eq=False)
class Corpus:
    """Visitors who search the same sample share one. Items go by their place in the gallery."""

    #: Starts from what the labels have taught, if they are used. Its marks came in a file.
    teacher: Teacher
    #: Reads and describes new items, and has the ids and labels.
    model: Model
    #: The teacher whose distance is shown as "before".
    plain: Teacher
    #: The data, or the saved model whose gallery is searched.
    items: Dataset | Model
    #: Where the pictures and texts come from, and each item's row there.
    shown: Dataset | None
    rows: np.ndarray
    texts: np.ndarray | None
    portraits: Portraits | None
    #: The items that are offered at random. No distance here has learned from their labels.
    unseen: np.ndarray
    #: Equal for corpora with the same pictures.
    edition: int = field(default_factory=count().__next__)
    findings: dict[str, Findings] = field(default_factory=dict)
    _pictures: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, items: Dataset | Model, shown: Dataset | None, marks: Marks | None = None
    ) -> "Corpus":
        """The items under their own distance. `shown` is used if it has the same items."""
        teacher = Teacher(items)
        model, rows = teacher.model(), np.arange(teacher.n_items)
        teacher = teacher.with_marks(marks) if marks else teacher
        if shown is not None and shown.is_collection:
            assert shown.is_query is not None
            rows = np.flatnonzero(~shown.is_query)
        if shown is not None and shown is not items and not _has_gallery(shown, rows, model):
            shown = None
        texts = getattr(model.searched, "texts", None)
        if shown is not None and (own := excerpts(shown, rows.tolist())) is not None:
            texts = np.array(own, object)
        portraits = None
        if shown is not None and texts is None and not is_small_table(shown):
            portraits = Portraits(shown.X)
        unseen = np.arange(len(rows))
        return cls(teacher, model, teacher, items, shown, rows, texts, portraits, unseen)

    @property
    def described_by(self) -> str:
        """Equal for corpora whose features mean the same."""
        taken = self.model.input_format
        return f"{taken.descriptor!r} {taken.shape}"

    @property
    def uses_labels(self) -> bool:
        """Whether the teacher starts from a run."""
        return self.teacher is not self.plain

    @property
    def has_classes(self) -> bool:
        """Whether each item has one label, which is a class and not a number to predict."""
        is_numeric = self.shown is not None and self.shown.target == "numbers"
        is_numeric |= self.model.learner.target_ == "numbers"
        return self.model.searched.labels is not None and not is_numeric

    def __len__(self) -> int:
        return self.teacher.n_items

    def caption(self, item: int) -> dict[str, str]:
        """An item's name, and its label and text if it has them."""
        gallery = self.model.searched
        name = gallery.ids.item(item)
        label = "" if gallery.labels is None else gallery.labels.item(item)
        if self.shown is not None and self.shown.label_sets is not None:
            label = ", ".join(map(str, self.shown.label_sets[self.rows[item]]))
        text = "" if self.texts is None else str(self.texts[item])
        if self.shown is not None and is_small_table(self.shown):
            text = text or row_text(self.shown, self.shown.X[self.rows[item]])
        return {
            "name": f"#{name}" if isinstance(name, int) else str(name),
            "label": f"{label:.4g}" if isinstance(label, float) else str(label),
            "text": text,
        }

    def picture(self, item: int) -> str:
        """An item's picture as a data URI, or "" if there is none. It may read a file."""
        if self.portraits is None or self.shown is None:
            return ""
        if (uri := self._pictures.get(item)) is None:
            if len(self._pictures) >= _MOST_PICTURES_KEPT:
                self._pictures.clear()
            row = int(self.rows[item])
            uri = self._pictures[item] = self.portraits.uri(self.shown, row, self.shown.X[row])
        return uri

    def matching(self, words: str) -> np.ndarray:
        """The items whose name, label or text has all of these words."""
        gallery, passing = self.model.searched, np.arange(len(self))
        columns = [c for c in (gallery.ids, gallery.labels, self.texts) if c is not None]
        for word in words.casefold().replace("#", " ").split():
            cells = zip(*(column[passing].tolist() for column in columns), strict=True)
            passing = passing[[word in " ".join(map(str, row)).casefold() for row in cells]]
        return passing

    def check(self, name: str) -> Findings:
        """The result of one of the CHECKS, which is worked out once."""
        if name not in self.findings:
            self.findings[name] = CHECKS[name](self.items)
        return self.findings[name]


def is_small_table(data: Dataset) -> bool:
    """Whether the items are rows of so few named values that these are best read as they are."""
    if data.images is not None or data.kind != "vectors" or not data.feature_names:
        return False
    return len(set(column_of(data.feature_names, data.categories).values())) <= _MOST_COLUMNS


def row_text(data: Dataset, row: np.ndarray) -> str:
    """Such as "mass 2.5 · colour=red". Blanks are left out."""
    names = data.feature_names or ()
    columns = column_of(names, data.categories)
    cells = (
        (name if value == 1 else "") if columns[name] in data.categories else f"{name} {value:.6g}"
        for name, value in zip(names, np.asarray(row).tolist(), strict=True)
        if np.isfinite(value)
    )
    return " · ".join(filter(None, cells))


def _has_gallery(data: Dataset, rows: np.ndarray, model: Model) -> bool:
    """Whether the data hold a model's items. Mere numbers as ids say nothing without the rest."""
    gallery = model.searched
    if len(data) <= rows[-1] or data.kind != model.input_format.kind:
        return False
    if data.ids is not None:
        is_as_long = data.is_collection or len(data) == len(rows)
        return is_as_long and np.array_equal(data.ids[rows], gallery.ids)
    if data.y is None or gallery.labels is None:
        return False
    return np.array_equal(data.y, gallery.labels)
