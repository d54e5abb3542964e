"""The side of the page: the data, the method and their settings."""

from collections.abc import Collection, Mapping
from types import SimpleNamespace
from typing import Any

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.catalogue import descriptors_for
from metricscope.data.descriptors.choice import redescribed
from metricscope.data.samples import SAMPLES, load_sample
from metricscope.evaluation.protocols import PROTOCOLS, protocols_for
from metricscope.experiment.spec import has_published_form
from metricscope.learners import catalogue
from metricscope.learners.preprocessing.features import scales_features
from metricscope.settings import Setting
from metricscope_app.components.base import Scripted
from metricscope_app.components.controls.fields import field, fields_of, menu, setting_words, switch
from metricscope_app.runtime.preparation import with_auto_settings
from metricscope_app.setting_text import offered_settings
from metricscope_app.state.store import Store, sample_spec

_OWN, _EARLIER, _UPLOAD_PAGE = "", "earlier upload", "Your data"
#: More of the reader's notes than this are folded, or they would push the method off the screen.
_MOST_NOTES = 2
_SEED = Setting(
    0, "Seed", "Decides the split and all other chance.", limits=(0, 2**31 - 1), slider=(0, 99)
)
_RECENTRE = Setting(
    False,
    "Recentre groups",
    "Move each group to a common mean. This uses the test items, though not their labels.",
    choices=(False, True),
)
_PUBLISHED = "The paper's method, without our additions."
_SHAPES = {
    "vectors": "{} features",
    "spd": "{}×{} SPD matrices",
    "subspaces": "subspaces of shape {}×{}",
}


class DataControls(Scripted):
    """Which data, how they are described and split, and what was done to them."""

    script = "form"
    follows = ("spec", "setup", "run", "pages", "error")

    def __init__(self, store: Store) -> None:
        #: How each descriptor was set when another was chosen, as fields of a Spec.
        self._left: dict[tuple[Dataset, str], dict[str, Any]] = {}
        super().__init__(store)

    def content(self) -> Any:
        store, study = self.store, self.store.asked.study
        options = {name: sample.title for name, sample in SAMPLES.items()}
        if store.own:
            options = {_OWN: store.own[1].name, **options}
        chosen = store.asked.spec.data if store.asked.dataset is None else _OWN
        if store.own and store.asked.dataset not in (None, store.own[1]):
            chosen = _EARLIER
            options = {_EARLIER: f"{store.asked.dataset.name} ({_EARLIER})", **options}
        data = store.asked.dataset if store.asked.unlabelled else study and study.dataset
        about, notes = ("", ()) if data is None else (data.about, data.notes)
        if store.asked.unlabelled:
            features = f" Features: {data.descriptor.title}." if data.descriptor else ""
            about = about or f"{len(data):,} items without labels.{features}"
        many = len(notes) > _MOST_NOTES
        return {
            "fields": [menu("data", "Data", options, chosen, about) | {"lead": True}],
            "notes": [*([] if many else notes), *self._scaling_note()],
            "action": "Use your own data" if _UPLOAD_PAGE in store.shown.pages else None,
            "fold": f"Features, split and {len(notes)} notes" if many else "Features and split",
            "folded_notes": notes if many else [],
            "folded": self._details() if study else [],
            "failed": bool(store.shown.error),
        }

    def _scaling_note(self) -> list[str]:
        run = self.store.shown.run
        if run and scales_features(run.history.last.metric.stages):
            return [
                "Each feature is scaled to unit variance. Feature scaling, under Advanced, "
                "turns this off."
            ]
        return []

    def _details(self) -> list[Any]:
        spec, study = self.store.asked.spec, self.store.asked.study
        descriptor = study.dataset.descriptor
        details: list[Any] = []
        shape = _SHAPES[study.kind].format(*study.X.shape[1:])
        if descriptor is not None:
            offered = {n: entry.title for n, entry in descriptors_for(study.dataset.kind).items()}
            if (own := self._undescribed().descriptor) is not None:  # such as a user's function
                offered.setdefault(own.name, own.title)
            asked = self._descriptor_name()
            details.append(menu("descriptor", "Descriptor", offered, asked, f"Gives {shape}."))
            if asked == descriptor.name:
                values = SimpleNamespace(**self._descriptor_settings())
                details += fields_of("descriptor", self._offered(), values)
        parts = study.validation.train, study.validation.held_out, study.test.held_out
        sizes = "{:,} training, {:,} validation and {:,} test items.".format(*map(len, parts))
        protocols = {name: PROTOCOLS[name] for name in protocols_for(study.supervision)}
        protocol = spec.protocol if spec.protocol in protocols else study.protocol
        details.append(menu("protocol", "Held out", protocols, protocol, sizes))
        if spec.recentre or (study.supervision.groups is not None and study.kind == "spd"):
            details.append(field("recentre", _RECENTRE, spec.recentre))
        return [*details, field("seed", _SEED, spec.seed)]

    def _descriptor_settings(self) -> dict[str, Any]:
        """As they are asked for. The study's own lag behind while the items are described."""
        descriptor = self._asked_for()
        settings = {name: getattr(descriptor, name) for name in self._offered()}
        return settings | dict(self.store.asked.spec.descriptor_settings)

    def _asked_for(self) -> Any:
        """The descriptor that is asked for, before any of its settings are changed."""
        return redescribed(self._undescribed(), self.store.asked.spec.descriptor, {}).descriptor

    def _offered(self) -> dict[str, Setting]:
        """The descriptor's settings that the form has. Texts have no picture size."""
        return {} if self._undescribed().kind == "texts" else offered_settings(self._asked_for())

    def _undescribed(self) -> Any:
        """The data with the descriptor that they came with."""
        setup = self.store.asked.setup
        return setup.dataset or load_sample(setup.spec.data)

    def _descriptor_name(self) -> str:
        return self.store.asked.spec.descriptor or self._undescribed().descriptor.name

    def _choose_descriptor(self, name: str) -> None:
        """A descriptor comes back as it was left, and the data's own as it came."""
        spec, data = self.store.asked.spec, self._undescribed()
        self._left = {key: fields for key, fields in self._left.items() if key[0] is data}
        self._left[data, self._descriptor_name()] = {
            "descriptor": spec.descriptor,
            "descriptor_settings": spec.descriptor_settings,
        }
        fresh: dict[str, Any] = {
            "descriptor": None if name == data.descriptor.name else name,
            "descriptor_settings": {},
        }
        # The method's settings may not fit the new features.
        self.store.change(**self._left.get((data, name), fresh), settings={})

    def on_set(self, key: str, value: Any) -> None:
        store = self.store
        if key == "data" and value != _EARLIER:
            store.open(*(store.own if store.own and value == _OWN else [sample_spec(value)]))
        elif key == "descriptor":
            self._choose_descriptor(value)
        elif key.startswith("descriptor."):
            if (name := key.removeprefix("descriptor.")) in self._offered():
                settings = self._descriptor_settings() | {name: value}
                store.change(descriptor=self._descriptor_name(), descriptor_settings=settings)
        elif key in ("protocol", "seed", "recentre"):
            store.change(**{key: value})

    def on_action(self) -> None:
        self.store.asked.page = _UPLOAD_PAGE


class MethodControls(Scripted):
    """The method, its settings as it declares them, and Auto-tune."""

    script = "form"
    follows = ("spec", "setup", "tuning", "error")

    def __init__(self, store: Store, only: Collection[str] | None = None) -> None:
        """`only` names the settings to show, and leaves out everything else."""
        self._only = only
        super().__init__(store)

    def content(self) -> Any:
        store, spec = self.store, self.store.asked.spec
        if store.asked.study is None:
            return None
        learner, method = spec.learner(), catalogue.method(spec.method)
        declared = {
            name: entry for name, entry in store.asked.declared.items() if name in method.settings
        }
        if self._only is not None:
            chosen = {name: declared[name] for name in self._only if name in declared}
            return {"fields": fields_of("method", chosen, learner)}
        methods = catalogue.methods(store.asked.study.kind) | {method.name: method}
        titles = {name: entry.title for name, entry in methods.items()}
        tunable = bool(with_auto_settings(spec).learner().policy.free_settings())
        choices = [menu("method", "Method", titles, method.name) | {"lead": True}]
        if has_published_form(method.name):
            choices.append(switch("published", "As published", spec.published, _PUBLISHED))
        return {
            "fields": [
                *choices,
                *fields_of("method", declared, learner, advanced=False),
            ],
            "action": ("Cancel auto-tune" if store.asked.tuning else "Auto-tune")
            if tunable
            else None,
            "fold": self._fold(declared),
            "failed": bool(store.shown.error),
            "folded": fields_of("method", declared, learner, advanced=True),
        }

    def _fold(self, declared: Mapping[str, Setting]) -> str:
        """The fold's title names what has been changed inside it, so that nothing acts unseen."""
        changed = self.store.asked.setup.changed
        words = [
            setting_words(entry, changed[name])
            for name, entry in declared.items()
            if entry.advanced and name in changed
        ]
        return f"Advanced: {', '.join(words)}" if words else "Advanced"

    def on_set(self, key: str, value: Any) -> None:
        spec = self.store.asked.spec
        if key == "method":
            self.store.change(**vars(spec.with_method(value)))
        elif key == "published":  # p and the like stay, so that the two runs can be compared
            kept = spec.left_to_the_data(self.store.lasting_settings)
            self.store.change(published=value, settings=kept)
        else:
            self.store.change_settings(**{key.removeprefix("method."): value})

    def on_action(self) -> None:
        if self.store.asked.tuning:
            self.store.cancel()
        else:
            self.store.tune()
