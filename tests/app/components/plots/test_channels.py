from base64 import b64decode

import numpy as np

import metricscope as ms
from metricscope_app.components.plots.channels import Channels
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.state.store import sample_spec
from tests.support.dashboards import shown


def card_at(spec, step):
    dashboard = Dashboard()
    card, store = Channels(dashboard.store), dashboard.store
    store.open(spec)
    dashboard.runner.prepare()
    store.update({}, {"frame": store.shown.run.frame(store.shown.run.reach(step))})
    return card


def test_the_bars_come_to_follow_the_true_sources():
    def mismatch(step):
        layers = shown(card_at(sample_spec("sources"), step).widget)[1]
        bars, line = (np.frombuffer(b64decode(layer["y"]), "<f4") for layer in layers)
        return np.abs(bars - line[np.isfinite(line)]).mean()

    assert mismatch(20) < 0.05 < 0.15 < mismatch(0)


def test_recorded_signals_have_no_true_sources_and_pictures_no_channels():
    card = card_at(ms.Spec("vowels", "set-to-set"), 0)
    assert card.panel.visible and card.current_legend() == ()
    assert not card_at(ms.Spec("textures", "set-to-set"), 0).panel.visible
