import gc

from metricscope_app.uploads.origins import dropped_names
from tests.support.dashboards import on_a_loop
from tests.support.own_files import pictures, plants
from tests.support.uploads import Visitor, stored


@on_a_loop
async def test_an_earlier_upload_keeps_its_pictures_while_something_holds_its_data(disk):
    visitor, photos = Visitor(), {f"stripes/{name}": data for name, data in pictures().items()}
    await visitor.drop(photos)
    await visitor.train()
    earlier = visitor.store.asked.dataset  # as a sweep or a pin holds it
    await visitor.drop({"plants.csv": plants()})
    await visitor.train()
    gc.collect()
    assert len(stored(disk)) == len(photos) + 1 and dropped_names(earlier) == ["stripes"]
