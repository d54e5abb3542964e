from metricscope_app.components.acknowledger import FrameAcknowledger
from metricscope_app.components.widget import box
from metricscope_app.pages.dashboard import Dashboard


def test_a_notebook_plays_on_while_an_answer_is_under_way_but_not_without_answers():
    dashboard = Dashboard()
    channel, output = dashboard.store.channel, dashboard.shown(box(""))
    acknowledger = FrameAcknowledger(dashboard.store)
    assert output in channel.outputs
    frames = []
    while not channel.congested:
        frames.append(object())
        assert channel.number(frames[-1]) < 20
    assert len(frames) > 2 * int(acknowledger.panel.assets)
    acknowledger._acknowledge([len(frames), False])
    assert not channel.congested
