"""The methods by name. The dashboard, the command line and comparisons all read this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from metricscope.errors import InputError
from metricscope.learners.base import Learner
from metricscope.settings import Setting, settings_of


@dataclass(frozen=True)
class Method:
    """A learner under a name, with the settings that the name implies."""

    name: str
    title: str
    #: The class, or "module.Class" within this package, which is imported on first use.
    source: type[Learner] | str
    implied: Mapping[str, Any] = field(default_factory=dict)

    @property
    def learner(self) -> type[Learner]:
        """The class."""
        if not isinstance(self.source, str):
            return self.source
        module, _, name = self.source.rpartition(".")
        return getattr(import_module(f"metricscope.learners.{module}"), name)

    @property
    def settings(self) -> dict[str, Setting]:
        """The declared settings."""
        return settings_of(self.learner)

    def build(self, settings: Mapping[str, Any] | None = None, seed: int = 0) -> Learner:
        """An unfitted learner. Unknown names and values out of range raise InputError."""
        declared = self.settings
        for name, value in (settings or {}).items():
            if name not in declared:
                raise InputError(
                    f"{self.title} has no setting {name!r}. Choose from {', '.join(declared)}."
                )
            declared[name].check(name, value)
        return self.learner(**{**self.implied, **(settings or {})}, random_state=seed)


_BUILT_IN = (
    Method("drml", "DRML", "drml.estimator.DRML"),
    Method("kdrml", "kDRML", "drml.estimator.DRML", {"kernel": "auto"}),
    Method("set-to-set", "Set-to-set", "set_to_set.estimator.SetToSet"),
    Method("nca", "NCA", "baselines.vector.nca.NCA"),
    Method("lmnn", "LMNN", "baselines.vector.lmnn.LMNN"),
    Method("itml", "ITML", "baselines.vector.itml.ITML"),
    Method("ldml", "LDML", "baselines.vector.ldml.LDML"),
    Method("kissme", "KISSME", "baselines.vector.kissme.KISSME"),
    Method("gmml", "GMML", "baselines.vector.gmml.GMML"),
    Method("lda", "Shrinkage LDA", "baselines.vector.lda.LDA"),
    Method("lfda", "LFDA", "baselines.vector.lfda.LFDA"),
    Method("klfda", "kLFDA", "baselines.vector.lfda.LFDA", {"kernel": "auto"}),
    Method("aim-dr", "AIM-DR", "baselines.spd.spddr.SPDDR", {"divergence": "aim"}),
    Method("stein-dr", "Stein-DR", "baselines.spd.spddr.SPDDR", {"divergence": "stein"}),
    Method("cdl", "CDL", "baselines.spd.cdl.CDL"),
    Method("rsr", "RSR", "baselines.spd.rsr.RSR"),
    Method("leml", "LEML", "baselines.spd.leml.LEML"),
    Method("alpha-cml", "α-CML", "baselines.spd.alpha_cml.AlphaCML"),
    Method("nearest-mean", "Nearest Riemannian mean", "baselines.spd.nearest_mean.NearestMean"),
    Method(
        "tangent-logistic",
        "Tangent-space logistic regression",
        "baselines.spd.tangent_logistic.TangentLogistic",
    ),
    Method("euclidean", "Euclidean", "baselines.vector.euclidean.Euclidean"),
    Method("cosine", "Cosine", "baselines.vector.euclidean.Euclidean", {"scoring": "cosine"}),
    Method("aim", "Affine-invariant", "spd_distance.SPDDistance", {"metric": "aim"}),
    Method("stein", "Stein", "spd_distance.SPDDistance", {"metric": "stein"}),
    Method(
        "log-euclidean", "Log-Euclidean", "spd_distance.SPDDistance", {"metric": "log-euclidean"}
    ),
)
_METHODS = {entry.name: entry for entry in _BUILT_IN}


def methods(kind: str | None = None) -> dict[str, Method]:
    """List the methods that the dashboard, the command line and `compare` know by name.

    Parameters
    ----------
    kind : {"vectors", "spd", "subspaces"}, optional
        Give only the methods that take this kind of items.

    Returns
    -------
    dict of str to Method
        Each method has a `title`, its `learner` class and its declared `settings`.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.methods("spd")["set-to-set"].learner.__name__
    'SetToSet'
    """
    return {n: m for n, m in _METHODS.items() if kind is None or kind in m.learner.kinds}


def method(name: str) -> Method:
    """The method of that name, in any letter case."""
    if name.lower() not in _METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(_METHODS)}.")
    return _METHODS[name.lower()]


def register(name: str, learner: type[Learner], title: str | None = None, **implied: Any) -> None:
    """Add a learner of your own to the dashboard and to comparisons, in this process.

    Parameters
    ----------
    name : str
        The name to call it by. It cannot be that of a built-in method.
    learner : type
        A subclass of `Learner`.
    title : str, optional
        The name that is shown. By default it is `name`.
    **implied
        Values of the learner's settings that this name stands for.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.register("pca-2", ms.Euclidean, "Two principal components", n_components=2)
    >>> ms.Spec("rods", "pca-2").learner()
    Euclidean(n_components=2)
    """
    if any(entry.name == name.lower() for entry in _BUILT_IN):
        raise InputError(f"{name!r} is a built-in method. Register yours under another name.")
    _METHODS[name.lower()] = Method(name.lower(), title or name, learner, implied)
