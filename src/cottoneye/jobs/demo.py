"""`demo`: the main job on a drawn lot, whose truth is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cottoneye.core.files import StrPath, output_folder, write_csv
from cottoneye.core.progress import Progress, silent
from cottoneye.jobs.grade import RESULTS, Graded, grade
from cottoneye.media.images import write_image
from cottoneye.messages import Language
from cottoneye.models import COTTON_MODEL
from cottoneye.simulate.cotton import GRADES, draw_cotton_tray

TRAYS, SEEDS_PER_TRAY = 4, 100
SHARES = (0.91, 0.055, 0.035)
LIMIT_PERCENT = 15

_PHOTOS, _TRUTH = "photos", "truth.csv"


@dataclass(frozen=True)
class Demo:
    graded: Graded
    truth: list[dict[str, int]]
    """The seeds of each grade that were drawn on each tray."""

    @property
    def true_counts(self) -> dict[str, int]:
        return {name: sum(tray[name] for tray in self.truth) for name in GRADES}

    @property
    def true_share(self) -> float:
        return 1 - self.true_counts[GRADES[0]] / (TRAYS * SEEDS_PER_TRAY)

    def to_json(self, language: Language = "en") -> dict[str, Any]:
        truth = {"counts": self.true_counts, "damaged": self.true_share, "photos": self.truth}
        return self.graded.to_json(language) | {"truth": truth}


def demo(
    out: StrPath | None = None, *, language: Language = "en", overwrite: bool = False, progress: Progress = silent
) -> Demo:
    """Draw a lot of cotton seed, grade it with the model that has seen only drawings, and write the truth beside it."""
    folder = output_folder(out, "demo", [*RESULTS, _PHOTOS, _TRUTH], overwrite)
    counts = np.random.default_rng(0).multinomial(SEEDS_PER_TRAY, SHARES, TRAYS).tolist()
    paths = [folder / _PHOTOS / f"tray-{number + 1}.jpg" for number in range(TRAYS)]
    for number, (path, tray) in enumerate(zip(paths, counts, strict=True)):
        progress("Drawing", number, TRAYS)
        write_image(path, draw_cotton_tray(tray, seed=number)[0])
    write_csv(
        folder / _TRUTH, ["photo", *GRADES], ([path.name, *tray] for path, tray in zip(paths, counts, strict=True))
    )
    name = "绘制的演示种子批" if language == "zh" else "Drawn demo lot"
    graded = grade(
        paths,
        COTTON_MODEL,
        limit_percent=LIMIT_PERCENT,
        name=name,
        language=language,
        out=folder,
        overwrite=overwrite,
        progress=progress,
    )
    return Demo(graded, [dict(zip(GRADES, tray, strict=True)) for tray in counts])
