"""The order in which DRML's search spends its budget: the changes that matter most come first."""

from collections.abc import Mapping
from typing import Any

from metricscope.learners.tuning.search import Plan, greedy
from metricscope.settings import Setting


def drml_plan(start: dict[str, Any], declared: Mapping[str, Setting]) -> Plan:
    """Each inner list is one question: its changes are tried in turn until one is better."""
    questions: list[list[dict[str, Any]]] = [
        [{"scoring": "cosine"}],
        [{"bandwidth": 2.0}, {"bandwidth": 0.5}],
        [{"sampling": "neighbours"}, {"sampling": "random"}],
        [{"whitening": 0.9}, {"whitening": 0.0}],
        [{"loss": "logistic", "beta": 1.0}, {"loss": "margin"}],
        [{"kernel": name} for name in declared["kernel"].trials[1:]],
        [{"beta": 10.0}, {"regularization": 0.03}],
        [{"init": "discriminant"}],
        [{"beta": 30.0}],
    ]
    return greedy(start, questions, declared)
