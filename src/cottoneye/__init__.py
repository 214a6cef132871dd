"""Grade cotton seed and find cotton top buds.

Names load on first use, so that importing the package costs nothing and needs no extra.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Both inference engines report usage unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

if TYPE_CHECKING:
    from cottoneye.core.detections import Detections as Detections
    from cottoneye.core.errors import InputError as InputError

_HOMES = {
    "Detections": "core.detections",
    "Detector": "runtime.detector",
    "Finder": "runtime.finder.finder",
    "InputError": "core.errors",
    "Tracker": "machine.tracker",
    "archs": "networks.specs",
    "check": "data.check",
    "compare": "training.compare",
    "convert": "data.convert",
    "count": "jobs.count",
    "demo": "jobs.demo",
    "detect": "jobs.detect",
    "evaluate": "jobs.evaluate",
    "focal_length": "machine.focal",
    "grade": "jobs.grade",
    "load_dataset": "data.load",
    "load_rig": "machine.rig",
    "read_image": "media.images",
    "read_video": "media.video",
    "replay": "jobs.replay",
    "split": "data.split",
    "teach": "jobs.teach",
    "track": "jobs.track",
    "train": "training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cottoneye' has no attribute {name!r}")
    return getattr(import_module(f"cottoneye.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
