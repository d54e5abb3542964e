"""The headline scores."""

import re

import pytest

from tests.support.dashboards import content, on_a_loop, short, started


@on_a_loop
async def test_a_subset_states_its_margin_and_the_last_step_falls_within_it():
    store, runner = await started(short("digits", 6))
    store.scrub(5)
    await runner.worker.idle()
    live, scores = store.shown.frame.report.scores["rank1"], content("scores", store)
    assert re.fullmatch(r"\d+ of 404 queries", scores["validation"]["count"])
    margin = int(re.search(r"within about (\d+) points", scores["notes"])[1])
    store.step()
    await runner.worker.idle()
    assert 2 < margin < 10
    assert store.shown.frame.report.scores["rank1"] == pytest.approx(live, abs=margin / 100)
    assert "within" not in content("scores", store)["notes"]
