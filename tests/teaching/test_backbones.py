import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from torch.nn import functional

from cottoneye import InputError
from cottoneye.core.progress import silent
from cottoneye.teaching.dinov2 import GRID, HEADS, PATCH_PX, TAPS
from cottoneye.teaching.features import Extractor, Seeds
from cottoneye.teaching.weights import FILE_NAME, SECOND_FOLDER, load_backbones


def class_token(weights, crops):
    """DINOv2 as its paper gives it, with nothing folded or rounded."""

    def layer(apply, name, x, **options):
        return apply(x, weight=weights[f"{name}.weight"], bias=weights[f"{name}.bias"], **options)

    x = (torch.tensor(crops) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    x = functional.interpolate(x.permute(0, 3, 1, 2), GRID * PATCH_PX, mode="bilinear")
    x = layer(functional.conv2d, "embeddings.patch_embeddings.projection", x, stride=PATCH_PX)
    places, shape = weights["embeddings.position_embeddings"], {"normalized_shape": x.shape[1:2]}
    x += functional.interpolate(places[:, 1:].mT.unflatten(2, (5, 5)), GRID, mode="bicubic")
    x = torch.cat([(weights["embeddings.cls_token"] + places[:, :1]).expand(len(x), 1, -1), x.flatten(2).mT], 1)
    for at in (f"encoder.layer.{number}." for number in range(TAPS[-1])):
        normed = layer(functional.layer_norm, f"{at}norm1", x, **shape)
        parts = (layer(functional.linear, f"{at}attention.attention.{n}", normed) for n in ("query", "key", "value"))
        mixed = functional.scaled_dot_product_attention(*(p.unflatten(2, (HEADS, -1)).transpose(1, 2) for p in parts))
        mixed = layer(functional.linear, f"{at}attention.output.dense", mixed.transpose(1, 2).flatten(2))
        x = x + weights[f"{at}layer_scale1.lambda1"] * mixed
        wide = layer(functional.linear, f"{at}mlp.fc1", layer(functional.layer_norm, f"{at}norm2", x, **shape))
        x = x + weights[f"{at}layer_scale2.lambda1"] * layer(functional.linear, f"{at}mlp.fc2", functional.gelu(wide))
    return functional.layer_norm(x[:, 0], **shape).numpy()


def test_the_int8_transformer_gives_what_the_plain_one_does(both_backbones):
    weights = load_file(both_backbones / SECOND_FOLDER / FILE_NAME)
    crops = np.random.default_rng(0).integers(256, size=(8, 2, 2, 3), dtype=np.uint8).repeat(64, 1).repeat(64, 2)
    wanted = class_token({name: torch.tensor(one) for name, one in weights.items()}, crops)
    extractor = Extractor(load_backbones(both_backbones)[1], crops)
    features = extractor.views(Seeds(crops, crops), 1, 0, silent).reshape(8, len(TAPS), 4, -1)
    assert np.std(features[:, -1, 2] - wanted) < 0.15 * wanted.std(0).mean()


def test_a_folder_without_the_second_backbone_still_teaches_and_says_so(backbone, tmp_path, caplog):
    assert load_backbones(backbone / FILE_NAME)[1] is None
    assert "facebook/dinov2-small" in caplog.text
    for folder in (tmp_path, tmp_path / SECOND_FOLDER):
        shutil.copytree(backbone, folder, dirs_exist_ok=True)
    with pytest.raises(InputError, match="not a DINOv2-small"):
        load_backbones(tmp_path)
