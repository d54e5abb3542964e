"""Print pyproject.toml's lower bounds as constraints that pin each library to its bound."""

import re
import sys
import tomllib
from itertools import chain
from pathlib import Path

settings = Path(__file__).parents[1] / "pyproject.toml"
project = tomllib.loads(settings.read_text(encoding="utf-8"))["project"]
for requirement in chain(project["dependencies"], *project["optional-dependencies"].values()):
    if found := re.match(r"([\w.-]+)[^;]*?>=\s*([\w.]+)[^;]*(;.*)?", requirement):
        print(f"{found[1]}=={found[2]}{found[3] or ''}")
    elif requirement in project["dependencies"]:
        sys.exit(f"pyproject.toml gives no lower bound in {requirement!r}.")
