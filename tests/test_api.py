import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import cottoneye
from cottoneye.training.recipe import RecipeSettings

ROOT = Path(__file__).parent.parent


def test_every_name_loads_and_is_on_the_reference_page():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert [name for name in cottoneye.__all__ if not getattr(cottoneye, name) or f"| `{name}" not in page] == []


def test_the_typed_settings_are_the_recipes_fields():
    assert list(RecipeSettings.__annotations__) == [field.name for field in fields(cottoneye.Recipe)]


def test_pillow_is_left_as_the_host_program_set_it():
    script = f"""
import warnings
from PIL import Image
Image.MAX_IMAGE_PIXELS = 1000
import cottoneye
assert cottoneye.read_image({str(ROOT / "tests/stored/tray.jpg")!r}).size > 100_000
assert Image.MAX_IMAGE_PIXELS == 1000
assert not [one for one in warnings.filters if "PIL" in repr(one)]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
