"""Compare, Sweep and Save: a result names what made it, and can be taken home."""

import csv
import json
import re
import runpy
import zipfile

import pytest
from playwright.sync_api import expect

from metricscope.data.samples import SAMPLES
from tests.support.own_files import pictures, plants

pytestmark = pytest.mark.browser

#: Where on the screen the first dot of the sweep's curves is, once both dots are drawn.
DOT = """() => {
  const plot = [...Bokeh.index.all_views()].find((view) => view.model.name === "sweep curves")
  const dots = plot?.model.renderers.find((one) => one.data_source.name === "sweep dots")
  if (dots?.data_source.data.place.length !== 2 || !plot.has_finished()) return null
  const [x, y] = ["x", "y"].map((axis) => dots.data_source.data[dots.glyph[axis].field][0])
  const {left, top} = plot.el.getBoundingClientRect(), {x_scale, y_scale} = plot.frame
  return [left + x_scale.compute(x), top + y_scale.compute(y)]
}"""


def download(tab, name):
    with tab.page.expect_download() as waited:
        tab.button(name).click()
    return waited.value.path()


def rows_of(tab, name):
    with download(tab, name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def upload(tab, files):
    tab.button("Your data").click()
    listed = [{"name": n, "mimeType": "text/plain", "buffer": data} for n, data in files.items()]
    tab.page.locator("input[type=file]").first.set_input_files(listed)
    tab.page.get_by_role("button", name="Train").click()
    expect(tab.button("Pin")).to_be_visible()


def test_a_comparison_claims_only_what_it_did(tab, server):
    page = tab.page
    tab.open(f"{server}?data=vowels&method=stein")
    tab.button("Compare").click()
    tab.button("Clear").click()
    for name in "Stein", "Log-Euclidean":
        page.locator(".chips").get_by_role("button", name=re.compile(f"^{name}( div.*)?$")).click()
    tab.type("n_components", 3)
    expect(page.get_by_text("None of the chosen methods has a dimension")).to_be_visible()
    tab.button("Run comparison").click()
    expect(page.get_by_role("cell", name="1 of 1")).to_have_count(2)

    tab.choose("data", "Digits")
    expect(page.get_by_text("same splits of digits")).to_be_visible()
    for name in "Clear", "DRML", "Euclidean":
        tab.button(name).click()
    tab.type("splits", 20)
    tab.button("Run comparison").dblclick(delay=200)  # the second click falls on Cancel
    expect(page.get_by_role("cell", name=re.compile(r"^[1-9]\d* of 20"))).to_have_count(2)
    tab.button("Cancel").click()
    expect(tab.button("Resume")).to_be_visible()
    expect(page.get_by_text(re.compile(r"over (\d+ to )?\d+ of 20 distinct"))).to_be_visible()
    rows = rows_of(tab, "Download CSV")
    fewest, most = sorted(int(row["splits"]) for row in rows)
    assert len(json.loads(rows[0]["seeds"])) == most
    assert rows[1]["test"] == ("t" if fewest >= 3 else "z")
    assert ("t-test" in rows[1]["about"]) == (fewest >= 3)

    page.get_by_label("Score", exact=True).select_option("accuracy")
    tab.choose("data", "Faces")  # its test classes are new, so there is no accuracy
    expect(page.get_by_text("same splits of faces")).to_be_visible()
    tab.button("Clear").click()
    tab.button("Euclidean").click()
    tab.type("splits", 1)
    tab.button("Run comparison").click()
    expect(page.get_by_role("heading", name=re.compile("^Rank-1 on .* of faces"))).to_be_visible()
    expect(page.get_by_role("cell", name="★ best")).to_be_visible()


def test_a_sweep_keeps_its_own_name_and_loads_its_own_run(tab, server):
    page = tab.page
    tab.open(f"{server}?data=rods&method=gmml")
    upload(tab, {"old.csv": plants()})
    tab.button("Sweep").click()
    expect(page.get_by_text("Next sweep: GMML on old")).to_be_visible()
    page.get_by_label("First setting", exact=True).select_option("balance")
    expect(page.get_by_label("First setting's values")).to_have_value(re.compile(r"0\.5"))
    page.get_by_label("First setting's values").fill("0.2, 0.8")
    tab.button("Run sweep").click()
    expect(page.get_by_text("3 of 3 runs done")).to_be_visible()
    expect(page.locator(".point").last).to_contain_text("%")
    marked = page.locator('.point[aria-current="true"]')
    for p in 1, 2:  # the same dot, twice
        page.mouse.move(*(dot := page.wait_for_function(DOT).json_value()))
        tooltip = page.locator(".bk-Tooltip:visible")
        expect(tooltip).to_contain_text(re.compile(r"\(t\) = 0.2: [\d.]+%"))
        expect(tooltip).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
        page.wait_for_timeout(400)  # Bokeh takes two clicks within 300 ms for a double click
        page.mouse.click(*dot)
        expect(marked).to_have_count(1)
        tab.type("method.n_components", p)
        expect(marked).to_have_count(0)

    tab.choose("method", "KISSME")
    upload(tab, {"new.csv": plants(each=22)})
    tab.button("Sweep").click()
    expect(page.get_by_text("Next sweep: KISSME on new")).to_be_visible()
    expect(page.get_by_role("heading", name="of GMML on old")).to_be_visible()
    row = rows_of(tab, "Download CSV")[0]
    assert (row["method"], row["seed"]) == ("GMML", "0") and json.loads(row["fixed_settings"])
    page.locator(".point").first.click()
    expect(tab.field("data").locator("option:checked")).to_contain_text("old")
    expect(tab.field("data").locator("option", has_text="new")).to_have_count(1)


def test_a_failed_run_a_sweep_of_sizes_and_the_files_of_set_to_set(tab, server):
    page = tab.page
    tab.open(f"{server}?data=vowels&method=set-to-set&n_components=2&n_manifolds=6&max_iter=1")
    tab.button("Sweep").click()
    page.get_by_label("Second setting", exact=True).select_option("n_manifolds")
    page.get_by_label("Second setting's values").fill("2")
    page.get_by_label("First setting's values").fill("4")
    tab.button("Run sweep").click()
    expect(page.locator(".point")).to_contain_text("%")

    tab.button("Save").click()
    assert len(rows_of(tab, "Divergences")) == len(rows_of(tab, "M")) == 6
    assert len(rows_of(tab, "Confusions")) == 9
    names = zipfile.ZipFile(download(tab, "Plots as SVG")).namelist()
    assert {"divergences.svg", "matrix.svg", "confusions.svg"} <= {*names}

    tab.button("Live").click()
    tab.button("Pin").click()
    expect(page.locator(".pin")).to_contain_text("Rank-1")
    tab.choose("data", SAMPLES["rods"].title)
    tab.choose("method", "LFDA")
    tab.choose("method.kernel", "chi2")  # it takes no negative features
    expect(page.locator(".pin")).to_contain_text("No live run")


def test_the_script_for_loose_photos_runs_beside_them(screen, tmp_path, monkeypatch):
    photos = {name.replace("/", "-"): data for name, data in pictures().items()}
    lines = ["file,label", *(f"{name},{name.split('-')[0]}" for name in photos)]
    files = {**photos, "labels.csv": "\n".join(lines).encode()}
    upload(screen, files)
    screen.button("Save").click()
    script = screen.page.get_by_label("Python script")
    expect(script).to_contain_text("bars-0.png")
    for name, data in {**files, "run.py": script.inner_text().encode()}.items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.chdir(tmp_path)
    assert len(runpy.run_path("run.py")["run"].study.X) == len(photos)
    assert "learning fixed 0 whose" in download(screen, "Report").read_text(encoding="utf-8")
    assert rows_of(screen, "Directions")[0]["direction"] == "1"
