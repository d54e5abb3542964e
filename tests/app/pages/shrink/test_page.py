import base64
import json

import metricscope as ms
from metricscope_app.pages.shrink.page import ShrinkPage
from tests.support.dashboards import on_a_loop, shown, started
from tests.support.embeddings import ITEMS, LABELS


@on_a_loop
async def test_the_picked_size_is_what_the_files_and_the_script_give():
    data = ms.load(ITEMS[:, :12], y=LABELS)
    store, _ = await started(ms.Spec(method="euclidean", seed=100), data)
    page = ShrinkPage(store)
    store.asked.page = "Shrink"
    page.on_start()
    page.on_cancel()
    await page.background.worker.idle()
    assert shown(page.widget)["picked"] is None and not page.files.panel.visible

    page.on_start()
    await page.background.worker.idle()
    result = json.loads(page.widget.assets)
    assert shown(page.widget)["picked"] == result["choice"]
    titles = [size["title"] for size in result["sizes"]]
    page.on_pick(titles.index("DRML, 4 dimensions, int8 (4 bytes)"))
    files, content = {}, shown(page.files.widget)
    for key, *_ in (row for _, rows in content["downloads"] for row in rows):
        page.files.on_make(1, key)
        await page.files.background.worker.idle()
        files[key] = base64.b64decode(json.loads(page.files.widget.assets)[-1])
    assert len(set(files.values())) == 6
    names = {"data": data}
    exec(content["script"], names)
    assert ms.load_model(files["model"]).linear_map().to_onnx() == files["onnx"]
    assert names["model"].linear_map().to_onnx() == files["onnx"]
