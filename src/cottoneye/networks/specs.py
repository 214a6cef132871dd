"""The networks that have a name."""

from functools import partial

from cottoneye.core.errors import InputError
from cottoneye.networks.anchor_head import AnchorHead
from cottoneye.networks.attention import BotUnit
from cottoneye.networks.csp import CspBackbone, PanNeck
from cottoneye.networks.mobilenet import MobileBackbone
from cottoneye.networks.network import Network, NetworkSpec
from cottoneye.networks.plain import AnchorFreeHead, PlainBackbone, TopDownNeck
from cottoneye.networks.shufflenet import ShuffleBackbone
from cottoneye.networks.units import GhostUnit, NoUnit, SeUnit, UnitSpec

_anchored = partial(NetworkSpec, head=AnchorHead(), assigner="anchors")


def _gz(name: str, others: dict[int, UnitSpec]) -> NetworkSpec:
    """The bud paper's family: C3SE in each of the neck's slots, 1 to 4, but for `others`."""
    slots = tuple(others.get(slot, SeUnit()) for slot in range(1, 5))
    return _anchored(name, ShuffleBackbone(hard_swish=True), PanNeck(slots))


_SPECS = [
    NetworkSpec("plain", PlainBackbone(), TopDownNeck(), AnchorFreeHead()),
    NetworkSpec("plain-large", PlainBackbone((48, 96, 192, 256), (2, 4, 4, 2)), TopDownNeck(96), AnchorFreeHead()),
    _anchored("yolov5s", CspBackbone(), PanNeck()),
    _anchored("yolov5s-carafe", CspBackbone(), PanNeck(carafe=True)),
    _anchored("shufflenet", ShuffleBackbone(), PanNeck()),
    _anchored("ghost", CspBackbone(ghost=True), PanNeck((GhostUnit(),) * 4, ghost=True)),
    _anchored("mobilenetv3", MobileBackbone(), PanNeck()),
    _gz("gz-c3se", {}),
    *(_gz(f"gz-bot{slot}", {slot: BotUnit()}) for slot in range(1, 5)),
    *(_gz(f"gz-hollow{slot}", {slot: NoUnit()}) for slot in range(1, 5)),
]
ARCHS = {spec.name: spec for spec in _SPECS}


def find_spec(arch: str | NetworkSpec) -> NetworkSpec:
    if isinstance(arch, NetworkSpec):
        if isinstance(arch.head, AnchorHead) != (arch.assigner == "anchors"):
            raise InputError("head_and_assigner", name=arch.name)
        return arch
    if arch not in ARCHS:
        raise InputError("unknown_network", arch=arch, archs=", ".join(ARCHS))
    return ARCHS[arch]


def archs(classes: int = 3) -> dict[str, int]:
    """Each named network's number of parameters, before batch norm is folded."""
    return {name: Network(spec, classes).parameter_count() for name, spec in ARCHS.items()}
