"""Ultralytics as a peer. It is AGPL, so it runs only in its own environment (`make .venv-peers/.ready`)."""

import json
import os
from pathlib import Path

from timing import run_process

ROOT = Path(__file__).resolve().parent.parent
PYTHON = ROOT / ".venv-peers" / "bin" / "python"
WORK = ROOT / "runs" / "peers"
NAMES = ("yolo11n", "yolo26n")
EXPORTS = ("openvino", "openvino-int8", "onnx")


def environment():
    (WORK / "settings").mkdir(parents=True, exist_ok=True)
    return os.environ | {
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_VERBOSE": "false",
        "YOLO_CONFIG_DIR": str(WORK / "settings"),
        "OMP_NUM_THREADS": str(os.cpu_count()),  # It would take one thread on two cores.
        "ORT_DISABLE_TELEMETRY": "1",
        "OPENVINO_TELEMETRY_OPTOUT": "1",
    }


def ask(task, **arguments):
    """Call a function of peer_tasks.py in the peers' environment, and return its result."""
    if not PYTHON.exists():
        raise SystemExit("The peers' environment is missing. Run: make .venv-peers/.ready")
    command = [PYTHON, Path(__file__).with_name("peer_tasks.py"), task, json.dumps(arguments, default=str)]
    return json.loads(run_process(command, env=environment(), cwd=WORK)[2].splitlines()[-1])


def copy_of(dataset):
    """A copy of a labelled set for the peer, which writes caches into its input and may rewrite photos."""
    from cottoneye.data.convert import write_dataset

    folder = WORK / "sets" / dataset.root.name
    if not folder.exists():
        write_dataset(dataset, folder, "yolo")
    return folder / "data.yaml"


def exported(name, kind, dataset=None):
    """The path of a peer's export at 640 px, made once. INT8 needs `dataset` to calibrate on.

    It is untrained and finds nothing, which spares it the cost of suppression and drawing.
    """
    folder = WORK / "exports" / f"{name}-{kind}"
    if not (folder / "path.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        path = ask("export", source=f"{name}.yaml", kind=kind, data=dataset and copy_of(dataset), folder=folder)
        (folder / "path.txt").write_text(path)
    return (folder / "path.txt").read_text()
