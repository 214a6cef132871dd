from typing import Literal

from cottoneye.cli import common
from cottoneye.cli.common import Confidence, Data, Json, Model, Out, Overwrite, Scale


def run(
    data: Data,
    /,
    *,
    model: Model,
    split: Literal["train", "val", "test"] | None = None,
    confidence: Confidence = None,
    scale: Scale = None,
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Score a model on labelled photos, and draw its curves, confusion and worst mistakes.

    Parameters
    ----------
    split
        The part to score. Default: val, or every photo if the set has no val part.
    """
    from cottoneye.jobs.evaluate import evaluate

    with common.progress_bar() as progress:
        result = evaluate(
            data,
            model,
            split=split,
            confidence=confidence,
            scale=scale,
            out=out,
            overwrite=overwrite,
            progress=progress,
        )
    if json:
        common.print_json(result)
        return
    scores = result.scores
    rows = [[name, row.pop("labels"), *map(common.percent, row.values())] for name, row in scores.per_class.items()]
    rows.append(["all", scores.confusion[:-1].sum(), *map(common.percent, scores.overall.values())])
    common.print_table(["Class", "Labels", "AP50", "AP50-95", "Precision", "Recall", "F1", "Accuracy"], rows)
    print(f"\n{result.photos:,} photos, confidence {scores.threshold:g}. Scores and plots: {result.folder}")
