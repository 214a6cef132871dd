"""Grade cotton seed and find cotton top buds.

The names in `__init__.pyi` load on first use, so that importing the package costs nothing and needs no extra.
"""

import os

import lazy_loader

__version__ = "0.1.0"

# Both inference engines report usage unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
