"""The ImageNet weights that teaching starts from: ResNet-18's first three stages."""

import logging
import os
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from cottoneye.core.errors import CottoneyeError, InputError
from cottoneye.core.files import StrPath

REPOSITORY = "timm/resnet18.a1_in1k"
FILE_NAME = "model.safetensors"
BLOCKS = [f"layer{stage}.{block}" for stage in (1, 2, 3) for block in (0, 1)]

Layers = dict[str, tuple[np.ndarray, np.ndarray]]
"""Weight and bias of each convolution, with its batch normalisation folded in."""

log = logging.getLogger(__name__)


def load_backbone(folder: StrPath | None = None) -> Layers:
    """Read the weights from `folder`, or else from the copy that is downloaded on first use."""
    path = _download() if folder is None else Path(folder)
    if path.is_dir():
        path /= FILE_NAME
    advice = f"Use {FILE_NAME} from https://huggingface.co/{REPOSITORY}"
    if not path.is_file():
        raise InputError(f"the backbone is not here. {advice}", path)
    norms = {"conv1": "bn1"} | {f"{block}.conv{n}": f"{block}.bn{n}" for block in BLOCKS for n in (1, 2)}
    norms |= {f"layer{stage}.0.downsample.0": f"layer{stage}.0.downsample.1" for stage in (2, 3)}
    try:
        tensors = load_file(path)
        layers = {conv: _folded(tensors, conv, norm) for conv, norm in norms.items()}
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"this file is damaged, or is not a ResNet-18. {advice}", path) from error
    if any(name.startswith("layer1.2.") for name in tensors):
        raise InputError(f"this is a larger network than ResNet-18. {advice}", path)
    return layers


def _folded(tensors: dict[str, np.ndarray], conv: str, norm: str) -> tuple[np.ndarray, np.ndarray]:
    gain = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
    weight = tensors[f"{conv}.weight"] * gain[:, None, None, None]
    bias = tensors[f"{norm}.bias"] - gain * tensors[f"{norm}.running_mean"]
    return weight.astype(np.float32), bias.astype(np.float32)


def _download() -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, FILE_NAME), str):
        return Path(cached)
    log.info("Downloading the backbone %s (47 MB) from huggingface.co. This happens once.", REPOSITORY)
    try:
        return Path(hub.hf_hub_download(REPOSITORY, FILE_NAME, token=False))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        raise CottoneyeError(
            f"the backbone could not be downloaded ({type(error).__name__}). On a computer with internet access, save "
            f"https://huggingface.co/{REPOSITORY}/resolve/main/{FILE_NAME} into a folder, copy that folder here, "
            "and name it with --backbone FOLDER"
        ) from error
