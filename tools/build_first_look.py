"""Rebuild the bundled part of EfficientNet-B0: python tools/build_first_look.py

It downloads timm/efficientnet_b0.ra_in1k (21 MB) from huggingface.co, and keeps the blocks that teaching uses.
"""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save

from cottoneye.core.files import write_bytes
from cottoneye.models import FIRST_LOOK_WEIGHTS
from cottoneye.teaching.efficientnet import STRIDES, EfficientNet

if __name__ == "__main__":
    tensors = load_file(hf_hub_download(EfficientNet.REPOSITORY, "model.safetensors", token=False))
    used = ("conv_stem.", "bn1.", *(f"blocks.{block}." for block in STRIDES))
    kept = {name: one for name, one in tensors.items() if name.startswith(used) and one.ndim}
    write_bytes(FIRST_LOOK_WEIGHTS, save(kept, {"source": EfficientNet.REPOSITORY, "license": "Apache-2.0"}))
