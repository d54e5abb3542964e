"""One visitor's stay on a served page, which outlasts the connections that it is made of.

The server sends a heartbeat every second, and the browser answers it, so each side notices a cut
even if no close arrives. While the browser is away, work stops and its Bokeh session is kept. It
comes back by loading the page of that same session; connection.js is its half of this.
"""

from collections.abc import Callable
from typing import Any

from metricscope_app.transport.channel import Channel
from metricscope_app.transport.internals import drop, prolong_token, send_at_once, sockets

SECONDS_A_BEAT = 1.0
#: Time is counted in beats, so a server that was busy or asleep holds nothing against its visitors.
BEATS_UNTIL_SILENT = 4
#: Five minutes, and one more for the way back.
BEATS_KEPT = 360

#: The visits that are kept for their browsers, the one that has been away longest first.
_away: dict[Channel, "Visit"] = {}


def is_away(channel: Channel) -> bool:
    """Whether a page is only being kept in case its browser comes back."""
    return channel in _away


class Visit:
    """Tracks whether a page's browser is there, and keeps its session while it is not.

    Each load of the page gives itself a random name, and the latest to say "hello" holds the
    session. `beat` sends the browser [the heartbeat's number, the holder's name].
    """

    def __init__(self, channel: Channel, beat: Callable[[list[Any]], object]) -> None:
        self._channel, self._beat = channel, beat
        #: When this visit goes away, the oldest beyond so many are given up.
        self.most_away = 16
        #: Called when the browser comes or goes.
        self.on_change: list[Callable[[], object]] = []
        self._holder: object = None
        self._sockets: set[Any] = set()
        self._beats = self._unanswered = 0
        self._present = self._kept = self._ended = False
        beat([0, None])

    def hear(self, message: list[Any]) -> None:
        """Take ["hello" or "here" or "bye", the name of a page load], on any thread."""
        assert self._channel.loop is not None
        self._channel.loop.call_soon_threadsafe(self._hear, *message)

    def end(self) -> None:
        """Stop for good, as the session has been destroyed."""
        self._ended = True
        _away.pop(self._channel, None)

    def _hear(self, word: str, page: object) -> None:
        if self._ended or self._channel.session is None:
            return
        if word == "hello":
            self._hand_over(page)
        if page == self._holder:
            self._unanswered = 0
            self._keep(word != "bye")
            self._set_present(word != "bye")

    def _hand_over(self, page: object) -> None:
        session, first = self._channel.session, self._holder is None
        self._holder, former = page, self._sockets
        self._sockets = sockets(session) - former
        prolong_token(session)
        send_at_once(session)
        # A page that is still alive learns from the next beat that it has been replaced.
        self._after(2, lambda: drop(former))
        if first:
            self._after(0, self._tick)

    def _after(self, beats: int, call: Callable[[], None]) -> None:
        assert self._channel.loop is not None
        self._channel.loop.call_later(beats * SECONDS_A_BEAT, call)

    def _tick(self) -> None:
        if self._ended or (session := self._channel.session) is None:
            return
        self._after(1, self._tick)
        self._beats += 1
        self._unanswered += 1
        if self._unanswered > BEATS_UNTIL_SILENT or not session.connection_count:
            self._set_present(False)
            if sockets(session) - self._sockets:
                drop(self._sockets)  # a write to a dead socket would hold the new one up
        if self._unanswered > BEATS_KEPT:
            self._keep(False)  # Bokeh destroys the session once its socket is found dead
        elif session.connection_count:
            self._channel.hurry(lambda: self._beat([self._beats, self._holder]))

    def _keep(self, keep: bool) -> None:
        if keep != self._kept:
            self._kept, session = keep, self._channel.session
            (session.block_expiration if keep else session.unblock_expiration)()

    def _set_present(self, present: bool) -> None:
        if present == self._present:
            return
        channel = self._channel
        self._present, channel.silent = present, not present
        _away.pop(channel, None)
        if present:
            for wake in channel.on_mount:
                channel.submit(wake)
        elif self._kept:
            _away[channel] = self
            for visit in list(_away.values())[: -self.most_away]:
                visit._give_up()
        for tell in self.on_change:
            tell()

    def _give_up(self) -> None:
        del _away[self._channel]
        if self._channel.session is not None:
            self._keep(False)
            drop(self._sockets)
