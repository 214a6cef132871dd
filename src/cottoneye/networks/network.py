"""A whole network: backbone, neck and head."""

from dataclasses import dataclass

from torch import Tensor, nn

from cottoneye.networks.parts import BackboneSpec, HeadSpec, NeckSpec, Spec


@dataclass(frozen=True)
class NetworkSpec(Spec):
    name: str
    backbone: BackboneSpec
    neck: NeckSpec
    head: HeadSpec
    assigner: str = "task-aligned"
    """How boxes are given to cells in training: a key of `training.objectives.OBJECTIVES`."""
    box_loss: str = "ciou"
    """A key of `training.box_losses.BOX_LOSSES`."""


class Network(nn.Module):
    """Maps images (N × 3 × H × W, from 0 to 1, sides a multiple of 32) to the head's raw maps."""

    def __init__(self, spec: NetworkSpec, classes: int) -> None:
        super().__init__()
        self.spec = spec
        self.backbone = spec.backbone.build()
        self.neck = spec.neck.build(self.backbone.widths)
        self.head = spec.head.build(self.neck.widths, classes)

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.head(self.neck(self.backbone(images)))

    def cells(self, raw: list[Tensor]) -> list[Tensor]:
        """The raw maps in the form that model files give."""
        return [self.head.cells(level, index) for index, level in enumerate(raw)]

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())
