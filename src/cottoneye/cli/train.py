import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from cottoneye.cli.common import Data, Json, Out, Overwrite, percent, print_json, progress_bar


def run(
    data: Data,
    /,
    *,
    out: Out = None,
    minutes: float | None = None,
    epochs: int | None = None,
    resume: bool = False,
    start_from: Annotated[Path | None, Parameter(name="--from")] = None,
    sound: str | None = None,
    seed: int | None = None,
    device: str | None = None,
    recipe: str | None = None,
    arch: str | None = None,
    box_loss: str | None = None,
    optimiser: str | None = None,
    learning_rate: float | None = None,
    batch: int | None = None,
    image_px: int | None = None,
    crop_px: int | None = None,
    mosaic: float | None = None,
    paste: float | None = None,
    turn: float | None = None,
    zoom: float | None = None,
    brightness: float | None = None,
    colour: float | None = None,
    noise: float | None = None,
    salt_and_pepper: float | None = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Train a detector from photos with boxes, and write it to OUT/model.onnx. No setting is needed.

    Parameters
    ----------
    minutes
        Time to train for. Default: 5.
    epochs
        Train for this many epochs in place of a time. The same seed then gives the same model.
    resume
        Continue the interrupted run in --out.
    start_from
        Fine-tune the weights of an earlier run, by its folder. The classes may differ.
    sound
        The class that counts as undamaged when the model grades a lot.
    seed
        Seed of the weights and the augmentation. Default: 0.
    device
        cuda, mps or cpu. Default: the first of these that the computer has.
    recipe
        Named settings that the options below override: default, seed-paper or bud-paper.
    arch
        A network that 'cottoneye archs' lists.
    box_loss
        iou, diou, ciou, eiou, focal-eiou or xiou.
    optimiser
        muon, adamw or sgd.
    learning_rate
        The highest rate of the schedule.
    batch
        Crops in a step, for each process.
    image_px
        Resize photos to this longer side. Default: chosen from the size of the boxes.
    crop_px
        Side of the crops to learn from.
    mosaic
        Share of the crops that are pieced together from several photos.
    paste
        Share of the crops that get more objects pasted in, where the ground is plain.
    turn
        Share of the windows that may be turned by quarters. Default: chosen from the data and the budget.
    zoom
        Largest change of size: 0.3 is up to 1.3 times larger or smaller.
    brightness
        Largest change of brightness, likewise.
    colour
        Largest change of saturation and contrast, likewise.
    noise
        Largest Gaussian noise, as a share of full brightness.
    salt_and_pepper
        Largest share of pixels turned black or white.
    """
    options = {name: value for name, value in locals().items() if name != "json"}
    from cottoneye.training.train import train

    try:
        with progress_bar() as progress:
            result = train(progress=progress, **options)
    except KeyboardInterrupt:
        print("To go on, run the command again with --resume, and with the run's folder as --out", file=sys.stderr)
        raise
    if not (card := result.card):
        return
    if json:
        print_json(result)
        return
    if scores := {name: percent(value) for name, value in card.scores.items()}:
        print(f"On val: mAP50 {scores['map50']}, mAP50-95 {scores['map50_95']}")
        print(f"At confidence {card.threshold:g}: precision {scores['precision']}, recall {scores['recall']}")
    print(f"Model: {result.model} ({card.training['precision']}, {result.model.stat().st_size / 1e6:.2f} MB)")
