import asyncio

import metricscope as ms
from metricscope_app.room.admission import Admission, Visitor
from metricscope_app.room.room import Room
from tests.support.dashboards import on_a_loop, short, shown
from tests.support.searches import SearchPage
from tests.support.waits import PATIENCE


async def pooled(pages, marks):
    """Wait until every page shows what these marks teach."""
    async with asyncio.timeout(PATIENCE):
        while not all(
            p.search.answer and set(p.search.answer.teacher.marks) == marks for p in pages
        ):
            await asyncio.sleep(0.02)


@on_a_loop
async def test_a_room_teaches_one_distance_by_its_marks_on_the_sample_alone():
    room, rods = Room(Admission(), {}), ms.load("rods")
    teacher, ana, ben = pages = [await SearchPage.open(short()) for _ in range(3)]
    cleo = await SearchPage.open(ms.Spec("rods"), ms.load(rods.X))  # an upload, though the same
    for number, page in enumerate([*pages, cleo]):
        room.enter(page.store, Visitor(str(number), str(number), page is teacher))
    for page, votes in (ana, [True, True]), (ben, [True, False]), (cleo, [False] * 3):
        for item, alike in enumerate(votes, 1):
            await page.send(page.results, "mark", 0, item, alike)
    await ana.send(ana.finder, "type", ",".join(map(str, rods.X[0])))
    await ana.mark(7, True)
    await ana.send(ana.toolbar, "pool", True)
    assert shown(ana.toolbar.widget)["pooling"] is None and teacher.search.pooled is None

    await teacher.send(teacher.toolbar, "pool", True)
    await pooled([*pages, cleo], {(0, 1, True)})
    assert len({id(page.search.answer.teacher) for page in [*pages, cleo]}) == 1
    assert ben.seen["teaching"]["room"] == [2, 1] and cleo.store.own is not None
    await cleo.send(cleo.results, "mark", 0, 2, False)
    await pooled(pages, {(0, 1, True), (0, 2, False)})

    await teacher.send(teacher.toolbar, "pool", False)
    await pooled([teacher], set())
    await pooled([ben], {(0, 1, True), (0, 2, False)})
    assert ben.seen["teaching"]["room"] is None
