"""The MobileNetV3-small backbone (Howard et al., 2019), without its last convolution."""

from dataclasses import dataclass

from torch import nn

from cottoneye.networks.blocks import Conv
from cottoneye.networks.depthwise import Depthwise
from cottoneye.networks.parts import BackboneSpec, Pyramid
from cottoneye.networks.plain import Stages
from cottoneye.networks.units import Shortcut, SqueezeExcite

_STEM = 16
# At strides 4, 8, 16 and 32: the kernel, the activation, whether blocks squeeze and excite, and each block's expanded
# and output width.
_STAGES = (
    (3, nn.ReLU, True, [(16, 16)]),
    (3, nn.ReLU, False, [(72, 24), (88, 24)]),
    (5, nn.Hardswish, True, [(96, 40), (240, 40), (240, 40), (120, 48), (144, 48)]),
    (5, nn.Hardswish, True, [(288, 96), (576, 96), (576, 96)]),
)


@dataclass(frozen=True)
class MobileBackbone(BackboneSpec):
    def build(self) -> Pyramid:
        stages: list[nn.Sequential] = [Conv(3, _STEM, 3, 2, activation=nn.Hardswish)]
        inputs, widths = _STEM, []
        for kernel, activation, excites, blocks in _STAGES:
            stages.append(stage := nn.Sequential())
            for expanded, outputs in blocks:
                stride = 1 if len(stage) else 2
                layers: list[nn.Module] = (
                    [] if expanded == inputs else [Conv(inputs, expanded, 1, activation=activation)]
                )
                layers.append(Depthwise(expanded, kernel, stride, activation))
                if excites:
                    layers.append(SqueezeExcite(expanded, 4, bias=True, gate=nn.Hardsigmoid))
                layers.append(Conv(expanded, outputs, 1, activation=nn.Identity))
                stage.append(Shortcut(*layers) if stride == 1 and inputs == outputs else nn.Sequential(*layers))
                inputs = outputs
            widths.append(inputs)
        return Stages(stages, widths[1:])
