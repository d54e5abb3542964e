"""Lets visitors in by a token or a join code, and then knows them by a signed cookie."""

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
_SESSION = "bokeh-session-id"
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


def new_code() -> str:
    """A join code that is easy to read out."""
    return "".join(secrets.choice(_LETTERS) for _ in range(6))


@dataclass
class Admission:
    """The secrets of one server. They are needed even for a request from this computer.

    In a workshop, `code` admits students and `key` the teacher. With an empty `code` there is no
    workshop, and `key` is the token that every visitor needs.
    """

    code: str = field(default_factory=new_code)
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    cookie_secret: str = field(default_factory=secrets.token_hex)

    def __post_init__(self) -> None:
        if self.code:
            self.code = _plain(self.code)
            if not re.fullmatch("[A-Z0-9]{6,16}", self.code):
                raise InputError(
                    f"The join code cannot be {self.code!r}. Use 6 to 16 of A-Z and 0-9."
                )
        if not re.fullmatch(r"[\w-]{16,}", self.key, re.ASCII):
            raise InputError("A token needs 16 or more letters, digits, - and _.")

    def link(self, url: str) -> str:
        """The link that admits the holder of the key."""
        return f"{url}join?{'teacher' if self.code else 'token'}={self.key}"

    def visitor(self, cookies: dict[str, str]) -> Visitor | None:
        """Who a request's cookies say that it is from, if they are ours."""
        text = decode_signed_value(self.cookie_secret, _COOKIE, cookies.get(_COOKIE), _DAYS)
        return Visitor(*json.loads(text)) if text else None

    def server_options(self) -> dict[str, Any]:
        """What makes Panel's server guard the page and its websocket."""
        return {
            "auth_provider": _Guard(self),
            "cookie_secret": self.cookie_secret,
            "extra_patterns": [("/join", _Join if self.code else _SignIn, {"admission": self})],
        }


def _visitor(admission: Admission, handler: RequestHandler) -> Visitor | None:
    return admission.visitor({name: morsel.value for name, morsel in handler.cookies.items()})


class _Guard(NullAuth):
    login_url = "/join"

    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        super().__init__()

    async def get_user_async(self, handler: RequestHandler) -> str | None:
        visitor = _visitor(self._admission, handler)
        if isinstance(handler, WebSocketHandler):
            return visitor.id if visitor else None
        # Panel's versions differ in how they add a prefix to `login_url`, so it is not used.
        folder = f"./{handler.request.path.rpartition('/')[2]}".rstrip("/")
        if visitor is None:
            handler.redirect(f"{folder}/join?{urlencode({'next': handler.request.uri})}")
        elif self._names_anothers_session(handler, visitor):
            arguments = dict(handler.request.query_arguments)
            arguments.pop(_SESSION, None)
            handler.redirect(f"{folder}/?{urlencode(arguments, doseq=True)}")
        else:
            return visitor.id
        raise Finish

    def _names_anothers_session(self, handler: Any, visitor: Visitor) -> bool:
        """A link that was copied while its page was reconnecting holds that page's session id."""
        asked = handler.get_query_argument(_SESSION, None)
        return any(
            self._admission.visitor(session.document.session_context.request.cookies) != visitor
            for session in handler.application.get_sessions("/")
            if session.id == asked
        )


class _Entrance(RequestHandler):
    """The page at /join, which shows a form until the visitor has been admitted."""

    def initialize(self, admission: Admission) -> None:
        self._admission = admission
        self.set_header("Cache-Control", "no-store")

    def _greet(self) -> None:
        if _visitor(self._admission, self):
            self._go_in()
        else:
            self._ask()

    def _ask(self, problem: str = "") -> None:
        page = (resources.files(__package__) / "join.html").read_text(encoding="utf-8")
        given = {name: self.get_argument(name, "") for name in ("code", "name", "next")}
        self.set_status(403 if problem else 200)
        facts = {
            "problem": problem,
            "longest": _LONGEST_NAME,
            "workshop": bool(self._admission.code),
        }
        self.write(Template(page).generate(**facts, **given))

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


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


class _Join(_Entrance):
    def get(self) -> None:
        if not (key := self.get_argument("teacher", "")):
            self._greet()
        elif _same(key, self._admission.key):
            self._admit(Visitor("teacher", "Teacher", teacher=True))
        else:
            self._ask("That teacher's link is not this server's. Copy it from the terminal.")

    def post(self) -> None:
        name = " ".join(self.get_argument("name", "").split())[:_LONGEST_NAME]
        if not _same(_plain(self.get_argument("code", "")), self._admission.code):
            self._ask("That is not the join code. It is on the teacher's screen.")
        elif not name:
            self._ask("Give a name, so that the teacher can see that you have joined.")
        else:
            self._admit(Visitor(secrets.token_hex(8), name))


class _SignIn(_Entrance):
    def get(self) -> None:
        if self.get_argument("token", ""):
            self.post()
        else:
            self._greet()

    def post(self) -> None:
        if _same(self.get_argument("token", ""), self._admission.key):
            # A browser that follows the link again keeps its identity, and so its open pages.
            known = _visitor(self._admission, self)
            self._admit(known or Visitor(secrets.token_hex(8), "Guest"))
        else:
            self._ask("That is not this server's token. Copy it from the server's terminal.")
