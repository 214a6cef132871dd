"""Ultralytics as a peer. It is AGPL, so it runs only in its own environment (`make .venv-peers/.ready`)."""

import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
from timing import run_process

from cottoneye import Detections
from cottoneye.data.convert import write_dataset
from cottoneye.data.dataset import Dataset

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
        "OMP_NUM_THREADS": str(cv2.getNumberOfCPUs()),  # It would take one thread on two cores.
        "ORT_DISABLE_TELEMETRY": "1",
        "OPENVINO_TELEMETRY_OPTOUT": "1",
    }


def timed(task, **arguments):
    """Call a function of peer_tasks.py in the peers' environment. Returns the seconds, peak MB and its result."""
    if not PYTHON.exists():
        raise SystemExit("The peers' environment is missing. Run: make .venv-peers/.ready")
    command = [PYTHON, Path(__file__).with_name("peer_tasks.py"), task, json.dumps(arguments, default=str)]
    seconds, peak_mb, output = run_process(command, env=environment(), cwd=WORK)
    return seconds, peak_mb, json.loads(output.strip().splitlines()[-1])


def ask(task, **arguments):
    return timed(task, **arguments)[2]


def copy_of(dataset, folder):
    """A copy of a labelled set for the peer, which writes caches into its input and may rewrite photos."""
    write_dataset(dataset, folder, "yolo")
    return folder / "data.yaml"


def exported(name, kind, samples=()):
    """The path of a peer's export at 640 px, made once. INT8 needs `samples` to calibrate on.

    It is untrained and finds nothing, which spares it the cost of suppression and drawing.
    """
    folder = WORK / "exports" / f"{name}-{kind}"
    if not (folder / "path.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            bare = [replace(one, labels=Detections(), split=part) for part in ("train", "val") for one in samples[:32]]
            data = copy_of(Dataset(Path(scratch), ["object"], bare), Path(scratch, "set")) if bare else None
            (folder / "path.txt").write_text(ask("export", source=f"{name}.yaml", kind=kind, data=data, folder=folder))
    return (folder / "path.txt").read_text()
