"""A visit on a clock that the test turns, with a stand-in for Bokeh's session."""

from types import SimpleNamespace

import pytest

from metricscope_app.transport import visit as visits
from metricscope_app.transport.channel import Channel
from metricscope_app.transport.visit import BEATS_KEPT, BEATS_UNTIL_SILENT, Visit, is_away


@pytest.fixture(autouse=True)
def without_bokeh(monkeypatch):
    monkeypatch.setattr(visits, "_away", {})
    monkeypatch.setattr(visits, "sockets", lambda session: set(session.open))
    monkeypatch.setattr(visits, "drop", lambda some: [socket.close() for socket in some])
    monkeypatch.setattr(visits, "prolong_token", lambda session: None)
    monkeypatch.setattr(visits, "send_at_once", lambda session: None)


class Socket:
    def __init__(self, session):
        self.close = lambda: session.open.discard(self)


class Session:
    """It is the session's event loop as well."""

    def __init__(self):
        self.open, self.blocks, self.beats, self.wakes = set(), 0, [], []
        self._now, self._due = 0, []
        self.channel = channel = Channel()
        channel._document = SimpleNamespace(session_context=SimpleNamespace(session=self))
        channel.loop, channel.submit = self, self.call_soon_threadsafe
        channel.on_mount.append(lambda: self.wakes.append(channel.connected))
        self.visit = Visit(channel, self.beats.append)

    connection_count = property(lambda self: len(self.open))

    def block_expiration(self):
        self.blocks += 1

    def unblock_expiration(self):
        self.blocks -= 1

    def call_soon_threadsafe(self, call, *args):
        call(*args)

    def call_later(self, seconds, call):
        self._due.append((self._now + seconds, call))

    def load(self, page):
        self.open.add(socket := Socket(self))
        self.visit.hear(["hello", page])
        return socket

    def wait(self, seconds, answering=None):
        for _ in range(seconds):
            self._now += 1
            for entry in [entry for entry in self._due if entry[0] <= self._now]:
                self._due.remove(entry)
                entry[1]()
            if answering:
                self.visit.hear(["here", answering])


def test_work_stops_in_a_silent_cut_and_goes_on_after_it():
    session = Session()
    session.load("a")
    session.wait(2 * BEATS_KEPT, answering="a")
    assert session.channel.connected and session.blocks == 1
    session.wait(BEATS_UNTIL_SILENT + 1)
    assert not session.channel.connected and is_away(session.channel)
    session.wait(1, answering="a")
    assert session.wakes == [True, True] and not is_away(session.channel)


def test_a_session_is_kept_for_five_minutes_and_not_for_ever():
    session = Session()
    session.load("a").close()
    session.wait(330)
    assert session.blocks == 1
    session.wait(60)
    assert session.blocks == 0


def test_a_closed_tab_is_not_waited_for_but_a_reloaded_one_is_kept_again():
    session = Session()
    socket = session.load("a")
    session.visit.hear(["bye", "a"])
    socket.close()
    assert session.blocks == 0 and not is_away(session.channel)
    session.load("b")
    assert session.blocks == 1 and session.channel.connected


def test_a_new_page_takes_over_and_the_old_one_is_told_and_closed():
    session = Session()
    session.load("a")
    session.wait(1, answering="a")
    new = session.load("b")
    session.visit.hear(["bye", "a"])
    session.wait(1, answering="b")
    assert session.beats[-1][1] == "b" and session.connection_count == 2
    session.wait(1, answering="b")
    assert session.open == {new} and session.blocks == 1


def test_of_too_many_that_are_away_the_first_to_go_is_given_up():
    sessions = [Session() for _ in range(3)]
    for session in sessions:
        session.visit.most_away = 2
        session.load("a")
        session.wait(BEATS_UNTIL_SILENT + 1)
    assert [(each.blocks, each.connection_count) for each in sessions] == [(0, 0), (1, 1), (1, 1)]
    sessions[1].visit.end()
    assert [is_away(session.channel) for session in sessions] == [False, False, True]
