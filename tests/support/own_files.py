"""Small files as visitors bring them."""

import io
import zipfile

import numpy as np
import pandas as pd
from PIL import Image

#: Taken as markup, this asks for a picture that is not there, and the browser logs an error.
MARKUP = "<img src=x onerror=alert(1)>"


def plants(labels=("setosa", "rosa", "viola"), columns=("petal", "stem", "mass"), each=20):
    """A CSV of an id, three measurements in unlike units, a remark and a species."""
    rng = np.random.default_rng(100)
    lines = [",".join(["id", *columns, "remark", "species"])]
    for row in range(each * len(labels)):
        code = row % len(labels)
        values = (rng.normal(size=3) + 2 * np.eye(3)[code % 3]) * (1, 1, 1000)
        cells = [f"p{row}", *(f"{v:.3f}" for v in values), f"seen {row // 2}", labels[code]]
        lines.append(",".join(cells))
    return "\n".join(lines).encode()


def pictures(labels=("bars", "bands"), each=12):
    """PNG files by their names, one folder a class: noisy stripes, upright or lying."""
    rng, files = np.random.default_rng(100), {}
    for code, label in enumerate(labels):
        for number in range(each):
            stripes = np.tile(np.arange(24) // 3 % 2 * 150, (24, 1))
            pixels = np.rot90(stripes, code) + rng.integers(100, size=(24, 24))
            file = io.BytesIO()
            Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
            files[f"{label}/{number}.png"] = file.getvalue()
    return files


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def classes_in_wide_features():
    """A table whose ranges differ widely, but which scaling would ruin."""
    y = np.arange(200) % 4
    X = np.random.default_rng(100).standard_normal((200, 20))
    X[:, :2] = 30 * X[:, :2] + 200 * np.column_stack([y % 2, y // 2])
    return pd.DataFrame(X).add_prefix("f").assign(label=y)
