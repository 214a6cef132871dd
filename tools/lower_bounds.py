"""Print pip constraints that hold each dependency to the oldest minor release which pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
for group in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in group:
        print(re.sub(r">=(\d+)(?:\.(\d+))?[\d.]*", lambda bound: f"=={bound[1]}.{bound[2] or 0}.*", requirement))
