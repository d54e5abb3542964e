"""A Spec's data, described, checked and split: everything that does not depend on the method."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.choice import by_formula, redescribed
from metricscope.data.labels import class_names, make_supervision
from metricscope.data.loader import load
from metricscope.data.table_features import TableFeatures, imputed_by_group
from metricscope.data.targets import bands, target_of_data
from metricscope.errors import InputError
from metricscope.evaluation.copies import with_copies
from metricscope.evaluation.protocols import Split, choose_protocol, split
from metricscope.evaluation.supervision import Supervision
from metricscope.experiment.spec import Spec
from metricscope.learners.inputs import check_features, kind_of
from metricscope.learners.training import Training
from metricscope.learners.tuning.validation import validation_split
from metricscope.support.lazy import lazy
from metricscope.support.rows import take_rows

if TYPE_CHECKING:
    from metricscope.experiment.teaching.marks import Marks


class Study:
    """A Spec's data, described, checked, and split into training, validation and test parts.

    Nothing in it depends on the method, so many runs can use one Study.

    Parameters
    ----------
    spec : Spec
        The data, descriptor, protocol and seed.
    dataset : Dataset, optional
        Data that are in memory already, in place of `spec.data`.

    Attributes
    ----------
    X : ndarray
        The features of all the items.
    training : Training
        What live runs and sweeps fit on.
    validation : Split
        The item numbers of the training part and of the validation part.
    development : Training
        The training and validation parts together, which comparisons and searches get.
    test : Split
        The item numbers of the development part and of the test part, which is for final scores
        alone.
    marks : Marks or None
        Pairs that came beside labels, if they are a few judged neighbours. No part holds them, and
        a `Teacher` adds them to a fitted model.

    Examples
    --------
    >>> import metricscope as ms
    >>> study = ms.Study(ms.Spec("rods"))
    >>> len(study.test.train), len(study.test.held_out)
    (225, 75)
    """

    def __init__(self, spec: Spec, dataset: Dataset | None = None) -> None:
        data = load(spec.data, **spec.read) if dataset is None else dataset
        is_unsaid = spec.descriptor is None and spec.read.get("descriptor") is None
        if dataset is None and is_unsaid and data.features is None:
            data = by_formula(data)  # A Spec gives one result, whatever extras are installed.
        data = redescribed(data, spec.descriptor, spec.descriptor_settings)
        self.marks: Marks | None = None
        asked = data.protocol if spec.protocol == "auto" else spec.protocol
        has_labels = data.y is not None or data.label_sets is not None
        if has_labels and data.pairs is not None and asked not in ("pairs", "folds", "queries"):
            from metricscope.experiment.teaching.given import labels_and_marks

            data, self.marks = labels_and_marks(data)
        self.dataset, self.seed = data, spec.seed
        known = data.y, data.groups, data.cameras, data.is_test, data.pairs, data.same, data.folds
        target = target_of_data(data)
        judged = {name: getattr(data, name) for name in ("relevance", "pair_weights", "label_sets")}
        fields = make_supervision(len(data), *known, data.is_query, target=target, **judged)
        self.supervision = Supervision(len(data), **fields)
        #: What the label codes stand for: the classes, or the bands of a numeric target.
        self.classes = class_names(data.y, fields) if "labels" in fields else None
        self.protocol = choose_protocol(self.supervision, asked)
        is_table = isinstance(data.X, TableFeatures)
        #: As `X`, but with a table's blanks, which each part's training items fill in afresh.
        self.features = check_features(data.X if is_table else np.asarray(data.X))
        self.kind = kind_of(self.features)
        self.supervision = with_copies(self.supervision, imputed_by_group(self.features))
        if spec.recentre:
            self.features = self._recentred()
        self.test = split(self.supervision, self.protocol, spec.seed, spec.test_share)

    @staticmethod
    def key(spec: Spec) -> str:
        """Equal for Specs that can share a Study."""
        return repr(spec.with_method("euclidean"))

    @lazy
    def X(self) -> np.ndarray:
        """The finite features of all items, as a metric fitted on `training` takes them."""
        is_table = isinstance(self.features, TableFeatures)
        return self.training.imputed(self.features) if is_table else self.features

    @lazy
    def development(self) -> Training:
        """All that is not test."""
        return self.training_of(self.test)

    @lazy
    def validation(self) -> Split:
        """The development part divided again, just as a search on it divides it."""
        items, rows = self.test.train, self.test.train_pairs
        # Copies are sought afresh, so that the test items have no say in this split.
        features = imputed_by_group(take_rows(self.features, items))
        supervision = with_copies(self._known_of(self.test), features)
        inner = validation_split(supervision, self._protocol_within(self.test), self.seed)
        pair_rows = (
            None if rows is None or part is None else rows[part]
            for part in (inner.train_pairs, inner.held_out_pairs)
        )
        train_pairs, held_out_pairs = pair_rows
        sides = items[inner.train], items[inner.held_out]
        return Split(inner.protocol, *sides, train_pairs, held_out_pairs, inner.copies)

    @lazy
    def training(self) -> Training:
        """What live runs fit on."""
        return self.training_of(self.validation)

    def opening_settings(
        self, method: str, given: dict[str, Any] | None = None, published: bool = False
    ) -> dict[str, Any]:
        """Settings with nothing on "auto": those given, the sample's, then light and fixed ones.

        As `published`, the sample's and the light ones count only where the paper leaves a choice.
        """
        spec = Spec(method=method, settings=given or {}, seed=self.seed, published=published)
        light = spec.learner().policy.live_settings(self.training)
        usual = {**light, **self.dataset.presets.get(method, {})}
        usual = spec.left_to_the_data(usual) if published else usual
        spec = replace(spec, settings={**usual, **spec.settings})
        # Settling one setting can bring another into play.
        while (policy := spec.learner().policy).free_settings():
            spec = spec.with_settings(**policy.fallback(self.training))
        return dict(spec.settings)

    def opening_spec(self, spec: Spec) -> Spec:
        """The Spec with its `opening_settings`."""
        settings = self.opening_settings(spec.method, dict(spec.settings), spec.published)
        return replace(spec, settings=settings)

    def training_of(self, parts: Split) -> Training:
        """What a learner gets of a split's training part."""
        items, supervision = parts.train, self._known_of(parts)
        return Training(
            take_rows(self.features, items),
            self.kind,
            supervision,
            self._protocol_within(parts),
            self.seed,
            items,
        )

    def sizes(self, parts: Split) -> tuple[int, int]:
        """How many a split trains on and holds out: of queries, or else of pairs or of items."""
        if self.supervision.relevance is not None:
            documents = self.supervision.documents
            return len(parts.train) - (0 if documents is None else len(documents)), len(
                parts.held_out
            )
        if parts.train_pairs is None or parts.held_out_pairs is None:
            return len(parts.train), len(parts.held_out)
        return len(parts.train_pairs), len(parts.held_out_pairs)

    def _protocol_within(self, parts: Split) -> str:
        """The protocol that validation mirrors. A given split may test only new classes."""
        labels = self.supervision.labels
        if parts.protocol != "given" or labels is None:
            return parts.protocol
        trained = np.unique(labels[parts.train])
        is_open = len(trained) >= 10 and not np.isin(labels[parts.held_out], trained).any()
        return "identities" if is_open else parts.protocol

    def _known_of(self, parts: Split) -> Supervision:
        """What a learner may know of a split's training part."""
        supervision = replace(self.supervision.take(parts.train, parts.train_pairs), copies=None)
        if parts.protocol == "given" and (flags := self.dataset.is_validation) is not None:
            supervision = replace(supervision, is_test=flags[parts.train])  # the next to hold out
        if supervision.values is not None:  # held-out values have no say in its bands
            supervision = replace(supervision, labels=bands(supervision.values))
        if parts.train_pairs is not None:  # under a protocol of pairs, learners see pairs alone
            return replace(supervision, labels=None, values=None)
        return replace(supervision, pairs=None, same=None, folds=None)

    def _recentred(self) -> np.ndarray:
        from metricscope.geometry.mean import recentre

        if (groups := self.supervision.groups) is None:
            raise InputError("Recentring needs a group for each item. Give groups, or turn it off.")
        return recentre(imputed_by_group(self.features, groups), groups)
