"""The strip at the top of the teacher's page."""

import json
from typing import Any
from urllib.parse import urlencode

import segno

from metricscope_app.components.base import Scripted
from metricscope_app.lessons.library import lessons
from metricscope_app.lessons.progress import progress_of
from metricscope_app.room.room import Room
from metricscope_app.state.store import Store


def qr_code(url: str, code: str) -> segno.QRCode:
    """The way in for a camera, with the join code filled in."""
    return segno.make_qr(f"{url}join?{urlencode({'code': code})}", error="l")


class TeacherStrip(Scripted):
    """The way in, who is here, what they predict, and a way to send them all to a lesson."""

    script = "teacher"
    follows = ()

    def __init__(self, store: Store, room: Room) -> None:
        self._room = room
        super().__init__(store)
        code = room.admission.code
        ways = [
            {
                "address": url.rstrip("/"),
                "adapter": adapter,
                "qr": qr_code(url, code).svg_data_uri(light="white", border=3, omitsize=True),
            }
            for url, adapter in room.urls.items()
        ]
        titles = [(name, lesson.title) for name, lesson in lessons().items()]
        self.widget.assets = json.dumps({"code": code, "ways": ways, "lessons": titles})
        room.teacher_pages[store] = self.update

    def content(self) -> Any:
        progress = progress_of(self.store)
        return {"roll": self._room.roll(), "lesson": progress.lesson, "poll": self._poll()}

    def _poll(self) -> dict[str, Any] | None:
        """The room's answers to the question that the teacher has open."""
        progress = progress_of(self.store)
        lesson = lessons().get(progress.lesson)
        if lesson is None or progress.part >= len(lesson.parts):
            return None
        part, tally = lesson.parts[progress.part], self._room.tally(lesson.name, progress.part)
        return {"question": part.predict, "counts": [(text, tally[text]) for text in part.options]}

    def on_send(self, lesson: str) -> None:
        progress = progress_of(self.store)
        if lesson in lessons():
            self._room.send_everyone(lesson, progress.part if lesson == progress.lesson else 0)
