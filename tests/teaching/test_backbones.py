import numpy as np
import torch
from safetensors.numpy import load_file
from torch.nn import functional

from cottoneye.core.progress import silent
from cottoneye.models import FIRST_LOOK_WEIGHTS
from cottoneye.teaching.dinov2 import GRID, HEADS, PATCH_PX, TAPS
from cottoneye.teaching.efficientnet import STRIDES, EfficientNet
from cottoneye.teaching.features import Extractor, Seeds
from cottoneye.teaching.weights import load_second_look

CROPS = np.random.default_rng(0).integers(256, size=(8, 2, 2, 3), dtype=np.uint8).repeat(64, 1).repeat(64, 2)


def normalised(crops):
    x = (torch.tensor(crops) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    return x.permute(0, 3, 1, 2)


def last_peaks(weights, crops):
    """EfficientNet as its paper gives it, up to the last block's depthwise layer."""

    def conv(x, name, norm, stride=1):
        kernel = weights[f"{name}.weight"]
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[3] // 2, groups=x.shape[1] // kernel.shape[1])
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(weights[f"{norm}.{part}"] for part in parts))

    x = functional.silu(conv(normalised(crops), "conv_stem", "bn1", 2))
    for block, stride in STRIDES.items():
        at = f"blocks.{block}."
        *layers, last = ("conv_dw", "conv_pw") if block == "0.0" else ("conv_pw", "conv_dw", "conv_pwl")
        wide = x
        for number, name in enumerate(layers, 1):
            wide = functional.silu(conv(wide, at + name, f"{at}bn{number}", stride if name == "conv_dw" else 1))
        gate = wide.mean((2, 3), keepdim=True)
        for name, after in (("reduce", functional.silu), ("expand", torch.sigmoid)):
            gate = after(functional.conv2d(gate, *(weights[f"{at}se.conv_{name}.{p}"] for p in ("weight", "bias"))))
        change = conv(wide * gate, at + last, f"{at}bn{len(layers) + 1}")
        x = x + change if x.shape == change.shape else change
    return wide.amax((2, 3)).numpy()


def class_token(weights, crops):
    """DINOv2 as its paper gives it, with nothing folded or rounded."""

    def layer(apply, name, x, **options):
        return apply(x, weight=weights[f"{name}.weight"], bias=weights[f"{name}.bias"], **options)

    x = functional.interpolate(normalised(crops), GRID * PATCH_PX, mode="bilinear")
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


def test_the_int8_transformer_gives_what_the_plain_one_does(second_look):
    weights = load_file(second_look)
    wanted = class_token({name: torch.tensor(one) for name, one in weights.items()}, CROPS)
    extractor = Extractor(load_second_look(second_look), CROPS)
    features = extractor.views(Seeds(CROPS, CROPS), 1, 0, silent).reshape(8, len(TAPS), 4, -1)
    assert np.std(features[:, -1, 2] - wanted) < 0.15 * wanted.std(0).mean()


def test_the_folded_first_look_gives_what_the_plain_one_does(monkeypatch):
    monkeypatch.setenv("COTTONEYE_ENGINE", "onnxruntime")  # OpenVINO may choose bf16.
    wanted = last_peaks({name: torch.tensor(one) for name, one in load_file(FIRST_LOOK_WEIGHTS).items()}, CROPS)
    features = Extractor(EfficientNet(), CROPS).views(Seeds(CROPS, CROPS), 1, 0, silent)[:, 0]
    np.testing.assert_allclose(features[:, -960:-480], np.sqrt(wanted + 0.3), atol=0.01)


def test_with_other_weights_teaching_goes_without_the_second_look_and_says_so(backbone, caplog):
    assert load_second_look(backbone) is None
    assert "is not DINOv2-small" in caplog.text
