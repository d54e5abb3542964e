"""Runs side by side on one split of a sample, a step at a time."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from metricscope.errors import InputError
from metricscope.experiment.spec import Spec
from metricscope.learners import catalogue
from metricscope.settings import Setting
from metricscope_app.lessons.scenes.base import SEED, Keyframe, Scene, sample_setting, study_of
from metricscope_app.lessons.scenes.lesson_run import LessonRun
from metricscope_app.lessons.scenes.run_pictures import PICTURES

_MOST_RUNS, _MOST_STEPS = 6, 200
_EXAMPLE = '[{ name = "a", title = "Small p", n_components = 2 }]'


class Runs(Scene):
    """Beside its own settings it takes the method's, which hold for every run that has no other."""

    SETTINGS: ClassVar = {
        "data": sample_setting("digits"),
        "method": Setting("drml", "Method", "", choices=tuple(catalogue.methods())),
        "seed": SEED,
        "show": Setting(["maps", "cost"], "Pictures", ""),
        "runs": Setting([{"name": "run", "title": "Learned"}], "Runs", ""),
    }
    immediate = False

    def declared(self) -> dict[str, Setting]:
        self.SETTINGS["method"].check("method", self["method"])
        return self.SETTINGS | catalogue.method(self["method"]).settings

    def check(self) -> None:
        show, runs = self["show"], self["runs"]
        if not (isinstance(show, list) and show and all(str(name) in PICTURES for name in show)):
            raise InputError(f"show cannot be {show!r}. List some of {', '.join(PICTURES)}.")
        tables = isinstance(runs, list) and all(isinstance(run, dict) for run in runs)
        if not (tables and 1 <= len(runs) <= _MOST_RUNS):
            raise InputError(f"runs must list 1 to {_MOST_RUNS} runs. Write it like {_EXAMPLE}.")
        names = [str(run.get("name", "")) for run in runs]
        if len(set(names)) < len(names) or not all(re.fullmatch(r"[a-z]\w*", n) for n in names):
            raise InputError(f"Each run needs a one-word name of its own, like {_EXAMPLE}.")
        for *_, spec in self._specs:
            steps = spec.settings.get("max_iter")
            if isinstance(steps, int) and steps > _MOST_STEPS:
                raise InputError(f"max_iter is too long to watch. Use {_MOST_STEPS} or less.")

    @cached_property
    def _specs(self) -> list[tuple[str, str, Spec]]:
        """Each run's name, title and Spec. A run of another method inherits no settings."""
        shared = {name: v for name, v in self.settings.items() if name not in self.SETTINGS}
        specs = []
        for run in self["runs"]:
            own = dict(run)
            name, method = own.pop("name"), str(own.pop("method", self["method"]))
            title = str(own.pop("title", name))
            settings = shared | own if method == self["method"] else own
            specs.append((name, title, Spec(self["data"], method, settings, self["seed"])))
        return specs

    def _start(self) -> list[LessonRun]:
        study = study_of(self["data"], self["seed"])
        return [LessonRun(name, title, spec, study) for name, title, spec in self._specs]

    def keyframes(self) -> Iterator[Keyframe]:
        runs = self._start()
        yield self._keyframe(runs)
        while _advance(runs):
            yield self._keyframe(runs)

    def seconds_before(self, number: int) -> float:
        return max(0.5 / number**0.6, 0.08)  # most happens in the first steps

    def last(self) -> Keyframe:
        runs = self._start()
        while _advance(runs):
            pass
        return self._keyframe(runs)

    def _keyframe(self, runs: list[LessonRun]) -> Keyframe:
        values = {f"{run.name}.{n}": v for run in runs for n, v in run.measure().items()}
        pictures = [picture for name in self["show"] for picture in PICTURES[name](runs)]
        step, first = max(run.step.iteration for run in runs), runs[0]
        caption = (
            f"Step {step}. Training on {len(first.study.training.X):,} items of "
            f"“{self['data']}”. Held out: {len(first.task.queries):,} validation items."
        )
        return Keyframe(pictures, values | {"step": step}, caption)


def _advance(runs: list[LessonRun]) -> bool:
    """Take a step in each run that has not ended. Returns whether there was one."""
    unfinished = [run for run in runs if not run.finished]
    for run in unfinished:
        run.advance()
    return bool(unfinished)
