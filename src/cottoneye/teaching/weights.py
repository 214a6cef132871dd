"""The second look's published weights: downloaded once, or read from the user's copy."""

import logging
import os
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file

from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath
from cottoneye.messages import Message
from cottoneye.teaching.dinov2 import Dinov2

FILE_NAME = "model.safetensors"
_URL = f"https://huggingface.co/{Dinov2.REPOSITORY}/resolve/main/{FILE_NAME}"

log = logging.getLogger(__name__)


def load_second_look(copy: StrPath | None = None) -> Dinov2 | None:
    """With a `copy`, which is the file or its folder, nothing is downloaded. Teaching can do without, and says so."""
    if (path := _download() if copy is None else Path(copy)) is None:
        return None
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError("no_backbone", path, url=_URL)
    try:
        return Dinov2(load_file(path))
    except KeyError:
        log.warning(Message("other_backbone", file=path, name=Dinov2.NAME, url=_URL))
        return None
    except (SafetensorError, TypeError, ValueError) as error:
        raise InputError("bad_backbone", path, url=_URL) from error


def _download() -> Path | None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(Dinov2.REPOSITORY, FILE_NAME), str):
        return Path(cached)
    log.info(Message("downloading", repository=Dinov2.REPOSITORY, size_mb=Dinov2.SIZE_MB))
    try:
        return Path(hub.hf_hub_download(Dinov2.REPOSITORY, FILE_NAME, token=False))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        log.warning(Message("download_failed", name=Dinov2.NAME, reason=type(error).__name__, url=_URL))
        return None
