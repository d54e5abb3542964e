"""The way in: a join code for everyone, a secret for the teacher, and a signed cookie for both."""

import json
import re
import secrets
from dataclasses import astuple, dataclass, field
from importlib import resources
from typing import Any
from urllib.parse import quote, urlencode

from bokeh.server.auth_provider import NullAuth
from tornado.template import Template
from tornado.web import Finish, RequestHandler, decode_signed_value
from tornado.websocket import WebSocketHandler

from metricscope.errors import InputError

_COOKIE = "metricscope-visitor"
_DAYS = 1
#: None of them looks like another from the back of a room.
_LETTERS = "ACDEFHJKLMNPRTUVWXY3479"
_LONGEST_NAME = 30


@dataclass(frozen=True)
class Visitor:
    """One browser that has joined."""

    id: str
    name: str
    teacher: bool = False


def _plain(code: str) -> str:
    return re.sub(r"[\s-]", "", code).upper()


@dataclass
class Door:
    """The secrets of one server. Where a request comes from counts for nothing."""

    code: str = field(default_factory=lambda: "".join(secrets.choice(_LETTERS) for _ in range(6)))
    teacher_key: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    _cookie_secret: str = field(default_factory=secrets.token_hex)

    def __post_init__(self) -> None:
        self.code = _plain(self.code)
        if not re.fullmatch("[A-Z0-9]{6,16}", self.code):
            raise InputError(f"The join code cannot be {self.code!r}. Use 6 to 16 of A-Z and 0-9.")

    def visitor(self, cookies: dict[str, str]) -> Visitor | None:
        """Who a request's cookies say that it is from, if they are ours."""
        text = decode_signed_value(self._cookie_secret, _COOKIE, cookies.get(_COOKIE), _DAYS)
        return Visitor(*json.loads(text)) if text else None

    def server_options(self) -> dict[str, Any]:
        """What makes Panel's server ask for the code, for the page and for its websocket."""
        return {
            "auth_provider": _Guard(self),
            "cookie_secret": self._cookie_secret,
            "extra_patterns": [("/join", _Join, {"door": self})],
        }


def _visitor(door: Door, handler: RequestHandler) -> Visitor | None:
    return door.visitor({name: morsel.value for name, morsel in handler.cookies.items()})


class _Guard(NullAuth):
    login_url = "/join"

    def __init__(self, door: Door) -> None:
        self._door = door
        super().__init__()

    async def get_user_async(self, handler: RequestHandler) -> str | None:
        visitor = _visitor(self._door, handler)
        if visitor is None and not isinstance(handler, WebSocketHandler):
            # Panel's versions differ in how they add a prefix to `login_url`, so it is not used.
            folder = f"./{handler.request.path.rpartition('/')[2]}".rstrip("/")
            handler.redirect(f"{folder}/join?{urlencode({'next': handler.request.uri})}")
            raise Finish
        return visitor.id if visitor else None


class _Join(RequestHandler):
    def initialize(self, door: Door) -> None:
        self._door = door
        self.set_header("Cache-Control", "no-store")

    def get(self) -> None:
        if key := self.get_argument("teacher", ""):
            if secrets.compare_digest(key.encode(), self._door.teacher_key.encode()):
                self._admit(Visitor("teacher", "Teacher", teacher=True))
            else:
                self._ask("That teacher's link is not this server's. Copy it from the terminal.")
        elif _visitor(self._door, self):
            self._go_in()
        else:
            self._ask()

    def post(self) -> None:
        code = _plain(self.get_argument("code", ""))
        name = " ".join(self.get_argument("name", "").split())[:_LONGEST_NAME]
        if not secrets.compare_digest(code.encode(), self._door.code.encode()):
            self._ask("That is not the join code. It is on the teacher's screen.")
        elif not name:
            self._ask("Give a name, so that the teacher can see that you have joined.")
        else:
            self._admit(Visitor(secrets.token_hex(8), name))

    def _ask(self, problem: str = "") -> None:
        page = (resources.files(__package__) / "join.html").read_text(encoding="utf-8")
        given = {name: self.get_argument(name, "") for name in ("code", "name", "next")}
        self.set_status(403 if problem else 200)
        self.write(Template(page).generate(problem=problem, longest=_LONGEST_NAME, **given))

    def _admit(self, visitor: Visitor) -> None:
        text, folder = json.dumps(astuple(visitor)), self.request.path.removesuffix("/join")
        self.set_signed_cookie(
            _COOKIE, text, _DAYS, path=folder or "/", httponly=True, samesite="Lax"
        )
        self._go_in()

    def _go_in(self) -> None:
        # Only the query of the link is kept, so that it cannot lead to another site.
        query = self.get_argument("next", "").partition("?")[2]
        self.redirect(f"./?{quote(query, safe='%=&+')}" if query else "./", status=303)
