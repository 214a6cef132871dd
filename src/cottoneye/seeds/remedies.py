"""What would probably settle a lot that has no verdict."""

from cottoneye.messages import Message
from cottoneye.seeds.interval import exact
from cottoneye.seeds.replicates import for_growth
from cottoneye.seeds.spot_check import SpotCheck

MAX_SEEDS = 10_000  # More than this is no advice that a lab could follow.


def remedies(
    check: SpotCheck, first_seeds: int, seeds: int, limit: float, empty_photos: int, heaps: int
) -> list[Message]:
    """The steps in order."""
    steps = {"add_missed": empty_photos, "split_heaps": heaps, "spot_check": len(check.to_check)}
    notes = [Message(key, count=count) for key, count in steps.items() if count]
    if empty_photos or heaps or check.settles(len(check.left)):
        return notes
    share, total = check.expected(len(check.left)).share, 2 * seeds
    while 0 < total <= max(MAX_SEEDS, 2 * seeds):
        if exact(share * total, total, for_growth(first_seeds, total)).against(limit) != "undecided":
            return [*notes, Message("more_seeds", seeds=total - seeds)]
        total *= 2
    return [*notes, Message("too_close")]
