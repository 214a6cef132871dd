"""From drawn pixels to cuts with the example topper, on rows that the model has not seen.

python benchmarks/closed_loop.py [KM_PER_H ...] [--rows 10] [--recovery-s S] [--stops] [--speed-error-percent P]
"""

import argparse
from collections import Counter
from dataclasses import asdict, replace

import numpy as np

from cottoneye.jobs.replay import replay
from cottoneye.machine.rig import EXAMPLES, load_rig

PLANTS_PER_ROW = 100
FIRST_SEED = 1000

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("speeds", nargs="*", type=float, default=[3])
    parser.add_argument("--rows", type=int, default=10)
    parser.add_argument("--recovery-s", type=float)
    parser.add_argument("--stops", action="store_true")
    parser.add_argument("--speed-error-percent", type=float, default=0)
    given = parser.parse_args()
    rig = load_rig(EXAMPLES / "topper.toml")
    if given.recovery_s is not None:
        rig = replace(rig, tool=replace(rig.tool, recovery_s=given.recovery_s))
    options = {"count": PLANTS_PER_ROW, "stops": given.stops, "speed_error_percent": given.speed_error_percent}
    for speed in given.speeds:
        total, outcomes, errors = Counter(), Counter(), []
        for row in range(given.rows):
            (result,) = replay(rig, [speed], seed=FIRST_SEED + row, **options)
            figures = asdict(result.score)
            errors.append(figures.pop("error_mm") or [np.nan] * 3)
            total.update(figures)
            outcomes.update(result.outcomes)
        print(
            f"{speed:g} km/h: {total['hits'] / total['targets']:.1%} hit, "
            f"{total['false_commands'] / max(total['commands'], 1):.2%} false commands\n"
            f"  {dict(total)}\n  {dict(outcomes)}\n  "
            f"95th percentile of error along, across and up, in the median row: {np.median(errors, 0).round(1)} mm",
            flush=True,
        )
