"""The published weights that teaching starts from: downloaded once, or read from the user's folder."""

import logging
import os
from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError
from safetensors.numpy import load_file

from cottoneye.core.errors import CottoneyeError, InputError
from cottoneye.core.files import StrPath
from cottoneye.messages import Message
from cottoneye.teaching.dinov2 import Dinov2
from cottoneye.teaching.resnet import ResNet

FILE_NAME = "model.safetensors"
SECOND_FOLDER = "dinov2-small"

Backbone = TypeVar("Backbone", ResNet, Dinov2)

log = logging.getLogger(__name__)


def load_backbones(folder: StrPath | None = None) -> tuple[ResNet, Dinov2 | None]:
    """Those of the first and the second look. With a `folder` nothing is downloaded, and it may lack the second."""
    if folder is None:
        return _read(ResNet, _download(ResNet)), _read(Dinov2, _download(Dinov2))
    path = Path(folder, FILE_NAME) if Path(folder).is_dir() else Path(folder)
    first, second = _read(ResNet, path), path.parent / SECOND_FOLDER / FILE_NAME
    if second.exists():
        return first, _read(Dinov2, second)
    log.warning(Message("no_second_backbone", name=Dinov2.NAME, second=second, url=_url(Dinov2)))
    return first, None


def _read(backbone: type[Backbone], path: Path) -> Backbone:
    if not path.is_file():
        raise InputError("no_backbone", path, url=_url(backbone))
    try:
        return backbone(load_file(path))
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError("bad_backbone", path, name=backbone.NAME, url=_url(backbone)) from error


def _url(backbone: type[Backbone]) -> str:
    return f"https://huggingface.co/{backbone.REPOSITORY}/resolve/main/{FILE_NAME}"


def _download(backbone: type[Backbone]) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(backbone.REPOSITORY, FILE_NAME), str):
        return Path(cached)
    log.info(Message("downloading", repository=backbone.REPOSITORY, size_mb=backbone.SIZE_MB))
    try:
        return Path(hub.hf_hub_download(backbone.REPOSITORY, FILE_NAME, token=False))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise CottoneyeError(
            "download_failed",
            reason=type(error).__name__,
            first=_url(ResNet),
            second=_url(Dinov2),
            subfolder=SECOND_FOLDER,
        ) from error
