from pathlib import Path


def run(files: list[Path] | None = None, /) -> int:
    """Open the desktop window, to teach grades, grade and review lots, and watch a model on photos and video.

    Parameters
    ----------
    files
        A lot.json to review, or a model, photos or a video for the Detect tab.
    """
    from cottoneye.app.main import main

    return main(files or [])
