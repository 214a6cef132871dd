from cottoneye.cli.common import Data, Json, Out, print_json, print_table, progress_bar


def run(
    data: Data,
    /,
    *rows: str,
    table: str | None = None,
    seeds: int = 3,
    minutes: float | None = None,
    epochs: int | None = None,
    recipe: str = "default",
    optimiser: str | None = None,
    learning_rate: float | None = None,
    batch: int | None = None,
    image_px: int | None = None,
    crop_px: int | None = None,
    turn: float | None = None,
    device: str | None = None,
    out: Out = None,
    overwrite: bool = False,
    json: Json = False,
) -> None:
    """Train networks on the same photos and budget, and say which differences are more than noise.

    With the same --out it goes on where it stopped, and takes more rows or seeds.

    Parameters
    ----------
    rows
        Each is a network (yolov5s), a network and box loss (yolov5s+eiou), a recipe (seed-paper) or a model file.
        The first is the baseline.
    table
        Named rows to put first: seed-1 to seed-3, bud-2 to bud-4, or headline, which is the default with no rows.
    seeds
        How many times to train each row.
    minutes
        Time for each run. Default: 5.
    epochs
        Epochs for each run, in place of a time.
    recipe
        The crops, augmentation and optimiser of every network: default, seed-paper or bud-paper.
    optimiser
        muon, adamw or sgd.
    learning_rate
        The highest rate of the schedule.
    batch
        Crops in a step.
    image_px
        Resize photos to this longer side.
    crop_px
        Side of the crops to learn from.
    turn
        Share of the windows that may be turned by quarters.
    device
        cuda, mps or cpu. Default: the first of these that the computer has.
    overwrite
        Replace runs in --out that had other settings or labels, and a report that had more rows or seeds.
    """
    options = {name: value for name, value in locals().items() if name != "json"}
    from cottoneye.training.compare import compare, report

    with progress_bar() as progress:
        result = compare(progress=progress, **options)
    if json:
        print_json(result)
        return
    print_table(*report.figures_table(result, report.SCORES))
    if result.differences:
        print()
        print_table(*report.differences_table(result))
        if not all(difference.over_seeds for difference in result.differences):
            print("With one run of a row, its spread over seeds is unknown.")
    print(f"\n{result.photos:,} photos. Costs, AP by class and pictures: {result.folder / report.REPORT}")
