from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd

from metricscope.data.dataset import Dataset
from metricscope.data.readers.tables.table import Table


def test_one_data_set_is_described_without_waiting_for_another():
    both_started = Barrier(2, timeout=60)

    def describe(items):
        both_started.wait()
        return items + 1

    sets = [Dataset(name, np.zeros((2, 3)), "vectors", describe) for name in "ab"]
    with ThreadPoolExecutor(2) as pool:
        first, _ = pool.map(lambda data: data.X, sets)
    assert first.all() and sets[0].X is first


def test_one_table_is_parsed_without_waiting_for_another(monkeypatch):
    both_started, factorize = Barrier(2, timeout=60), pd.factorize

    def slow(column):
        both_started.wait()
        return factorize(column)

    monkeypatch.setattr(pd, "factorize", slow)
    tables = [Table(name, pd.DataFrame({name: ["oak", "elm"]})) for name in "ab"]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda table: list(table.worded), tables)) == [["a"], ["b"]]
