from cottoneye.cli import common
from cottoneye.cli.common import Json, Language, Out, Overwrite
from cottoneye.cli.grade import print_lot


def run(
    *, row: bool = False, language: Language = "en", out: Out = None, overwrite: Overwrite = False, json: Json = False
) -> None:
    """Draw a lot of 4 × 100 cotton seeds, grade it, and write its report beside the known truth. Needs no network.

    Parameters
    ----------
    row
        Drive along a drawn row of cotton plants instead, and time a cut for each top bud.
    """
    if row:
        from cottoneye.jobs.demo_row import demo_row

        with common.progress_bar() as progress:
            drive = demo_row(out=out, overwrite=overwrite, progress=progress)
        if json:
            common.print_json(drive)
        else:
            print(*drive.summary, sep="\n")
        return
    from cottoneye.jobs.demo import demo
    from cottoneye.messages import Message
    from cottoneye.seeds.interval import percent

    with common.progress_bar() as progress:
        result = demo(out, language=language, overwrite=overwrite, progress=progress)
    if json:
        common.print_json(result, language=language)
    else:
        counts = list(result.true_counts.values())
        truth = [Message("truth").text(language), sum(counts), *counts, percent(result.true_share)]
        print_lot(result.graded, language, (truth,))
