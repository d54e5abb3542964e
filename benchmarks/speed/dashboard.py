"""The dashboard as a visitor meets it: a real server, and Chromium at 1366×768.

Times are read from the page's own clock, when it has drawn a frame.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import expect

import metricscope as ms
from benchmarks.measure import Row, timed_with_memory
from harness.browser import METRICSCOPE_SERVE, Screen, chromium, serving
from harness.lab import running_cell
from harness.search import SearchTab
from metricscope.data.samples import SAMPLES, load_sample

_SECONDS_OF_PLAY = 2
# The page acknowledges each frame that it draws. This notes when, and when a control last changed.
_LOG = """
window.drawn = []
addEventListener("metricscope-frame", () => drawn.push(performance.now()))
addEventListener("keydown", () => (window.pressed = performance.now()), true)
addEventListener("click", () => (window.pressed = performance.now()), true)
"""
# The heading that counts the learned marks changes together with the neighbours.
_LOG_RESULTS = """heading => {
  window.reordered = 0
  const note = () => requestAnimationFrame(() => (window.reordered = performance.now()))
  new MutationObserver(note).observe(heading, {childList: true})
}"""
_MARKS = 40


def _first_plots(screen: Screen, address: str) -> float:
    screen.open(address)
    screen.page.wait_for_function("drawn.length > 0")
    return screen.page.evaluate("drawn[0]") / 1000


def _frame_rate(screen: Screen) -> float:
    page = screen.page
    page.evaluate("drawn = []")
    screen.play()
    page.wait_for_function(f"performance.now() - drawn[0] > {1000 * _SECONDS_OF_PLAY}")
    times = page.evaluate("drawn")
    screen.button("Reset").click()
    screen.wait_for_step(0)
    return 1000 * (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0


def _response(screen: Screen, key: str) -> float:
    """Milliseconds from a key on the method's first slider to the new run's first frame."""
    page = screen.page
    page.evaluate("drawn = []")
    page.locator('[data-key^="method."]').get_by_role("slider").first.press(key)
    page.wait_for_function("drawn.length > 0")
    return page.evaluate("drawn[0] - pressed")


def _delay(screen: Screen) -> float:
    slider = screen.page.locator('[data-key^="method."]').get_by_role("slider").first
    keys = ("ArrowLeft", "ArrowRight")
    keys = keys[::-1] if slider.input_value() == slider.get_attribute("min") else keys
    return median(_response(screen, key) for key in (*keys, keys[0]))


def _logged(browser) -> Screen:
    screen = Screen(browser)
    screen.page.add_init_script(_LOG)
    return screen


def _in_jupyterlab(browser, folder: Path) -> Iterator[Row]:
    screen = _logged(browser)
    with running_cell(screen, 'import metricscope as ms\nms.explore("clothes")', folder):
        yield Row("JupyterLab: clothes, playing", _frame_rate(screen), "frames/s", at_least=15)
        yield Row("JupyterLab: clothes, control to frame", _delay(screen), "ms", at_most=200)
    screen.page.close()


def _many_pictures(browser, folder: Path, count: int) -> Iterator[Row]:
    clothes, rng = load_sample("clothes"), np.random.default_rng(0)
    chosen = rng.integers(len(clothes), size=count)
    noise = rng.integers(32, size=(count, 28, 28), dtype=np.uint8)
    path = folder / f"{count}.npz"
    np.savez(path, images=clothes.images[chosen] // 8 * 7 + noise, labels=clothes.y[chosen])
    *serve, port = METRICSCOPE_SERVE
    with serving(*serve, str(path), port) as address:
        screen, work = _logged(browser), f"Dashboard: {count:,} pictures"
        yield Row(f"{work}, the first visit's plots", _first_plots(screen, address), "s")
        yield Row(f"{work}, playing", _frame_rate(screen), "frames/s", at_least=10)
        yield Row(f"{work}, control to frame", _delay(screen), "ms")
        screen.page.close()


def _marking(browser, folder: Path, count: int = 5_000) -> Row:
    """Milliseconds from a click on Alike or Different until the neighbours are drawn anew."""
    banking, rng = load_sample("banking"), np.random.default_rng(0)
    X = banking.X[np.arange(count) % len(banking)]
    path = folder / "unlabelled.npy"
    np.save(path, X + rng.normal(0, X.std() / 2, X.shape).astype(X.dtype))
    *serve, port = METRICSCOPE_SERVE
    with serving(*serve, str(path), port) as address:
        screen, times = _logged(browser), []
        search = SearchTab(screen)
        screen.page.goto(address)
        search.wait()
        screen.page.locator(".after .about").evaluate(_LOG_RESULTS)
        for made in range(_MARKS):
            if made % 8 == 0:
                search.random()
            search.mark(search.unmarked()[0], made % 2 == 0)
            screen.page.wait_for_function("reordered > pressed")
            times.append(screen.page.evaluate("reordered - pressed"))
        screen.page.close()
    work = f"Search: {count:,} items of {X.shape[1]} features, mark to reorder"
    detail = f"the median of {_MARKS} marks; the slowest took {max(times):.0f} ms"
    return Row(work, median(times), "ms", at_most=300, detail=detail)


def _long_run() -> Row:
    """The memory of 2,000 steps whose W's and L's alone come to several times the cap."""
    study = ms.Study(ms.Spec("clothes"))
    endless = {"max_iter": 2000, "tolerance": 0.0, "optimizer": "gradient descent"}
    settings = study.opening_settings("drml", {"n_components": 20, **endless})
    run = ms.Run(ms.Spec("clothes", settings=settings), study)
    _, peak, last = timed_with_memory(lambda: run.reach(2000))
    work = f"A live run of {last.iteration:,} steps: peak memory"
    return Row(work, peak / 1e6, "MB", at_most=100, sound=last.iteration == 2000)


def _samples(browser) -> Iterator[Row]:
    """First plots; then for each sample as it opens, the frame rate and the response."""
    with serving(*METRICSCOPE_SERVE) as address:
        screen = _logged(browser)
        visits = [_first_plots(screen, address) for _ in range(4)][1:]
        yield Row("Dashboard: first plots", median(visits), "s", at_most=1.5, detail="warm server")
        for name in SAMPLES:
            screen.choose("data", SAMPLES[name].title)
            expect(screen.field("data")).to_contain_text(SAMPLES[name].about)
            screen.wait_for_step(0)
            spd = load_sample(name).X.ndim == 3
            rate = _frame_rate(screen)
            yield Row(f"Dashboard: {name}, playing", rate, "frames/s", at_least=5 if spd else 15)
            yield Row(f"Dashboard: {name}, control to frame", _delay(screen), "ms", at_most=200)
        screen.page.close()


def rows() -> Iterator[Row]:
    """Measure."""
    with chromium() as browser, TemporaryDirectory() as folder:
        yield from _samples(browser)
        yield from _in_jupyterlab(browser, Path(folder))
        for count in 5_000, 50_000:
            yield from _many_pictures(browser, Path(folder), count)
        yield _marking(browser, Path(folder))
    yield _long_run()
