from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from cottoneye.cli import common
from cottoneye.cli.common import Json

run = App(name="rig", help="Write, calibrate and rehearse a rig file.")


@run.command
def new(kind: Literal["topper", "belt"], /, *, out: Path = Path("rig.toml"), overwrite: bool = False) -> None:
    """Write a commented rig file to edit.

    Parameters
    ----------
    kind
        A cotton topper or a belt sorter.
    out
        The file to write.
    overwrite
        Replace that file if it exists.
    """
    from cottoneye.machine.rig import write_example_rig

    write_example_rig(kind, out, overwrite)
    print(f"Wrote {out}. Edit it, then rehearse it with 'cottoneye rig replay'")


@run.command
def focal(
    photo: Path,
    /,
    *,
    length_mm: float,
    distance_mm: float,
    ends: tuple[float, float, float, float] | None = None,
    json: Json = False,
) -> None:
    """Work out the focal length from a photo of a known length, such as a sheet of paper on a dark ground.

    Parameters
    ----------
    photo
        A frame from the rig's camera, at the size at which it will run.
    length_mm
        The long side of the sheet (297 for A4), or the length between --ends.
    distance_mm
        From the lens straight down to the sheet.
    ends
        X Y X Y, in pixels, of the two ends of something other than a sheet.
    """
    from cottoneye.machine.focal import focal_length

    result = focal_length(photo, length_mm, distance_mm, ends)
    if json:
        common.print_json(result)
    else:
        print(f"# {length_mm:g} mm spans {result.length_px:g} px. For [camera] in the rig file:")
        print(f"focal_px = {result.focal_px:g}\nframe_px = {result.frame_px}")


@run.command
def replay(
    rig: Path,
    /,
    *,
    km_per_h: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    count: int = 100,
    seed: int = 0,
    stops: bool = False,
    speed_error_percent: float = 0,
    json: Json = False,
) -> None:
    """Drive a rig file over a drawn row or belt, and count hits, misses and double fires at each speed.

    Parameters
    ----------
    rig
        The rig file.
    km_per_h
        The speeds. Default: the rig's own, or 3 km/h, and 2 and 3 times that.
    count
        How many plants or seeds to draw.
    seed
        Another number draws another row.
    stops
        Brake, back up and set off again every 7 s.
    speed_error_percent
        How much too high the speed is read, or set.
    """
    from cottoneye.jobs import replay

    with common.progress_bar() as progress:
        results = replay.replay(
            rig,
            km_per_h,
            count=count,
            seed=seed,
            stops=stops,
            speed_error_percent=speed_error_percent,
            progress=progress,
        )
    if json:
        common.print_json({"speeds": results})
        return
    common.print_table(
        ["km/h", "targets", "hit %", "hit", "off target", "missed", "doubled", "false"],
        (
            [
                f"{one.km_per_h:g}",
                s.targets,
                common.percent(s.hits / s.targets if s.targets else None),
                s.hits,
                s.off_target,
                s.missed,
                s.doubled,
                s.false_commands,
            ]
            for one in results
            for s in [one.score]
        ),
    )
    for one in results:
        if reasons := [f"{number} {outcome}" for outcome, number in one.outcomes.items() if outcome != "fire"]:
            print(f"Not fired at {one.km_per_h:g} km/h: {', '.join(reasons)}")
    print("These are drawn objects, found by a model that has seen only drawings.")
