"""Auto-tune's candidates, as they run."""

from collections.abc import Mapping
from typing import Any

from metricscope.evaluation.report import REGRESSION_SCORES, SCORE_TITLES, SEARCH_SCORES
from metricscope.experiment.scores import plain_title
from metricscope.learners import catalogue
from metricscope.learners.tuning.search import Search, Trial
from metricscope_app.components.base import Scripted
from metricscope_app.components.controls.fields import setting_words
from metricscope_app.components.scores.scores import score_text

_SCORES = ("rank1", "rank5", "auc")


class Candidates(Scripted):
    """A row for each candidate, with the best so far marked."""

    script = "candidates"
    follows = ("search", "tuning")

    def content(self) -> Any:
        store, search = self.store, self.store.shown.search
        if search is None and not store.asked.tuning:
            return None
        search = search or Search({})
        rows = [self._row(trial, search) for trial in search.trials]
        if search.current and not search.done:
            rows.append([self._describe(search.current, search), *["…"] * len(self._scores)])
        running = f"Trying candidates on {search.n_validation:,} validation items…"
        return {
            "summary": search.summary if search.done else running if rows else "Starting…",
            "progress": None if search.done else search.progress,
            "head": ["Candidate", *(SCORE_TITLES[name] for name in self._scores)],
            "rows": rows,
            "best": next(
                (i for i, trial in enumerate(search.trials) if trial is search.best), None
            ),
        }

    def _row(self, trial: Trial, search: Search) -> list[str]:
        scores = trial.verdict.scores if trial.verdict else {}
        text = self._plain_title() if trial.is_plain else self._describe(trial.settings, search)
        reason = f": {trial.error}" if trial.error else ""
        return [text + reason, *(score_text(name, scores.get(name)) for name in self._scores)]

    @property
    def _scores(self) -> tuple[str, ...]:
        study = self.store.shown.study
        if study and study.supervision.values is not None:
            return REGRESSION_SCORES
        is_search = study is not None and study.supervision.relevance is not None
        return SEARCH_SCORES[: len(_SCORES)] if is_search else _SCORES

    def _plain_title(self) -> str:
        frame = self.store.shown.frame
        return plain_title(frame and frame.scores.pca)

    def _describe(self, settings: Mapping[str, Any], search: Search) -> str:
        """The settings in which some candidate differs from where the search began."""
        declared = catalogue.method(self.store.asked.spec.method).settings
        tried = [
            search.current,
            *(trial.settings for trial in search.trials if not trial.is_plain),
        ]
        words = [
            setting_words(declared[name], value)
            for name, value in settings.items()
            if any(other.get(name, value) != search.fallback.get(name) for other in tried)
        ]
        return " · ".join(words) or "The usual settings"

    def on_close(self) -> None:
        if self.store.asked.tuning:
            self.store.cancel()
        self.store.shown.search = None
