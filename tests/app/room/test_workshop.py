"""A real workshop server on loopback, under a prefix, and visitors without a browser."""

import asyncio
import re
import socket
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

import psutil
import pytest
from tornado.httpclient import AsyncHTTPClient, HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from benchmarks.workshop import rows
from benchmarks.workshop.client import PATIENCE, Client, join
from benchmarks.workshop.server import CODE, workshop_server
from benchmarks.workshop.visitors import Record, change, cut_and_return
from metricscope.errors import InputError
from metricscope_app.cli import serve
from metricscope_app.lessons.library import lessons
from metricscope_app.lessons.progress import progress_of
from metricscope_app.room.admission import Admission, Visitor
from metricscope_app.room.room import MOST_PAGES_EACH, Room
from metricscope_app.state.store import Store


@pytest.fixture(scope="module")
def server():
    with workshop_server("rods", "--prefix", "class/") as running:
        yield running
    assert running.process.returncode == 0 or psutil.WINDOWS
    assert "Traceback" not in "".join(running.complaints)


def fetch(url, form=None, cookie=""):
    async def ask():
        post = {} if form is None else {"method": "POST", "body": urlencode(form)}
        options = {"follow_redirects": False, "request_timeout": PATIENCE, **post}
        request = HTTPRequest(url, headers={"Cookie": cookie}, **options)
        return await AsyncHTTPClient().fetch(request, raise_error=False)

    return asyncio.run(ask())


@pytest.mark.parametrize("slash", ["/", ""])
def test_a_deep_link_survives_joining(server, slash):
    link = f"{server.url.rstrip('/')}{slash}?data=rings&init=pca&optimizer=gradient%20descent"
    join_page = urljoin(link, fetch(link).headers["Location"])
    assert join_page.startswith(f"{server.url}join?")
    form = {
        "name": "A",
        "code": f" {CODE.lower()}",
        "next": parse_qs(urlsplit(join_page).query)["next"][0],
    }
    assert 'name="next" value="/class' in fetch(join_page).body.decode()
    back = urljoin(join_page, fetch(f"{server.url}join", form).headers["Location"])
    assert back == f"{server.url}?{urlsplit(link).query}"


def test_joining_refuses_wrong_codes_and_shows_names_as_text(server):
    join_page = f"{server.url}join"
    refusals = (
        fetch(join_page, {"name": '"><b>', "code": "WRÖNG"}),
        fetch(join_page, {"name": " ", "code": CODE}),
        fetch(f"{join_page}?teacher={CODE}"),
    )
    for reply in refusals:
        assert reply.code == 403 and "Set-Cookie" not in reply.headers and b"<b>" not in reply.body
    assert fetch(server.url, cookie='metricscope-visitor=["teacher","T",true]').code == 302


def test_the_websocket_needs_the_code_too(server):
    cookie = asyncio.run(join(server.url, CODE, "B"))
    token = re.findall(r'"token":\s*"([^"]+)"', fetch(server.url, cookie=cookie).body.decode())[0]

    async def connect():
        await websocket_connect(f"ws{server.url[4:]}ws", subprotocols=["bokeh", token])

    with pytest.raises(HTTPClientError, match="403"):
        asyncio.run(connect())


def test_a_copied_link_that_names_a_session_gives_others_only_its_run(server):
    def session_at(link, cookie):
        reply = fetch(link, cookie=cookie)
        if reply.code == 302:
            assert urljoin(link, reply.headers["Location"]) == f"{server.url}?data=rings"
            reply = fetch(f"{server.url}?data=rings", cookie=cookie)
        assert reply.code == 200
        return re.findall(r'"session": "([^"]+)"', reply.body.decode())[0]

    owner, other = (asyncio.run(join(server.url, CODE, name)) for name in "CD")
    session = session_at(f"{server.url}?data=rings", owner)
    link = f"{server.url}?data=rings&bokeh-session-id={session}"
    assert session_at(link, owner) == session
    assert session_at(link, other) != session


def test_a_student_plays_and_the_teacher_alone_has_the_strip(server):
    key = fetch(server.teacher_url).headers["Set-Cookie"].partition(";")[0]
    lesson = next(iter(lessons()))

    async def attend():
        teacher, student = Client(), Client()
        await teacher.open(server.url, key)
        await student.open(server.url, await join(server.url, CODE, "Zoë"), "data=stripes")
        with pytest.raises(KeyError):
            student.content("teacher")
        await teacher.until(lambda: ["Zoë", ""] in teacher.content("teacher")["roll"])
        await student.until(lambda: student.frames)
        await change(student, "beta", 2.5)
        assert student.content("address")["query"] == "data=stripes&beta=2.5"
        student.send("transport", ["play"])
        await student.until(lambda: student.content("transport")["step"] > 2)
        teacher.send("teacher", ["send", lesson])
        await teacher.until(lambda: ["Zoë", lesson] in teacher.content("teacher")["roll"])
        await student.until(lambda: f"lesson={lesson}" in student.content("address")["query"])
        teacher.close()
        student.close()
        return teacher.errors + student.errors

    assert asyncio.run(attend()) == []


def test_a_playing_run_outlasts_the_death_of_every_worker_and_a_cut(server):
    async def visit():
        client, link = Client(), "data=digits&loss=threshold&max_iter=300&tolerance=0"
        await client.open(server.url, await join(server.url, CODE, "Dana"), link)
        await client.until(lambda: client.frames)
        client.send("transport", ["speed", 2])
        client.send("transport", ["play"])
        await client.until(lambda: client.content("transport")["step"] > 1)
        workers = [p for p in server.process.children() if "spawn_main" in " ".join(p.cmdline())]
        assert workers
        for worker in workers:
            worker.kill()
        step = client.content("transport")["step"]
        await client.until(lambda: client.content("transport")["step"] > step + 2)
        await cut_and_return(client, 0)
        client.close()
        assert client.errors == []

    asyncio.run(visit())


def test_predictions_count_once_each_and_survive_a_reload():
    room, first, second = Room(Admission(), {}), Visitor("1", "A"), Visitor("2", "B")
    for visitor, option in ((first, "up"), (second, "up"), (Visitor("0", "T", True), "down")):
        room.enter(store := Store(), visitor)
        progress_of(store).predictions = {("pca", 0): option}
        room.leave(store)
    room.enter(store := Store(), first)
    assert progress_of(store).predictions == {("pca", 0): "up"}
    progress_of(store).predictions = {("pca", 0): "level"}
    assert room.tally("pca", 0) == {"up": 1, "level": 1}
    assert room.roll() == [("A", ""), ("B", None)]
    for _ in range(MOST_PAGES_EACH - 1):
        room.enter(Store(), first)
    assert room.has_space_for(second) and not room.has_space_for(first)


def page_of(room, visitor, **how):
    room.enter(store := Store(), visitor, **how)
    return store, progress_of(store)


def test_a_students_pages_share_one_vote_which_stands_once_it_is_run():
    room, ana, place = Room(Admission(), {}), Visitor("1", "Ana"), ("pca", 0)
    (_, first), (_, second) = page_of(room, ana), page_of(room, ana)
    first.predictions = {place: "up"}
    first.predictions = {place: "down"}
    second.predictions = second.predictions | {("roc", 0): "level"}
    assert room.tally(*place) == {"down": 1} and first.predictions == second.predictions
    first.settled = frozenset([place])
    _, reloaded = page_of(room, ana)
    assert place in second.settled and place in reloaded.settled
    reloaded.predictions = reloaded.predictions | {place: "up"}
    assert room.tally(*place) == {"down": 1} and reloaded.predictions[place] == "down"


def test_latecomers_and_those_who_were_away_go_to_the_part_that_all_were_sent_to():
    room, here, away = Room(Admission(), {}), Visitor("1", "Ana"), Visitor("2", "ana")
    page_of(room, here)
    room.leave(page_of(room, away)[0])
    room.send_everyone("roc", 1)
    for visitor, by_link, place in (
        (away, True, ("roc", 1)),
        (away, True, ("", 0)),  # a second reload keeps to its own link
        (here, True, ("", 0)),
        (Visitor("3", "Ana (2)"), False, ("roc", 1)),
    ):
        _, progress = page_of(room, visitor, by_link=by_link)
        assert (progress.lesson, progress.part) == place
    assert [name for name, _ in room.roll()] == ["Ana", "ana (2)", "Ana (2) (2)"]


def test_the_likeliest_adapter_comes_first(monkeypatch):
    listed = {
        "lo": "127.0.0.1",
        "Ethernet": "169.254.3.4",
        "vEthernet (WSL)": "172.20.0.1",
        "unplugged": "10.0.0.9",
        "Wi-Fi": "192.168.1.20",
    }
    entries = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in listed.items()}
    states = {name: SimpleNamespace(isup=name != "unplugged") for name in listed}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    ways = serve._ways_in("0.0.0.0", 5006)
    assert list(ways.values()) == ["Wi-Fi", "vEthernet (WSL)", "Ethernet"]
    assert ways["http://192.168.1.20:5006"] == "Wi-Fi"
    entries.clear()
    with pytest.raises(InputError, match="on no network"):
        serve._ways_in("0.0.0.0", 5006)


@pytest.mark.parametrize(
    "miss",
    [
        {"rates": [9, 8.6]},
        {"delays": [0.1] * 18 + [0.41] * 2},
        {"delays": []},
        {"errors": ["closed"]},
        {"peaks": [2100] * 3},
        {"peaks": [500, 500, 600]},
    ],
)
def test_the_benchmark_notices_each_miss(miss):
    good = {"rates": [8.7], "delays": [0.1] * 19 + [1.1], "peaks": [500, 520, 510]}
    assert all(row.met for row in rows(Record(**good), 30))
    assert sum(not row.met for row in rows(Record(**good | miss), 30)) == 1
