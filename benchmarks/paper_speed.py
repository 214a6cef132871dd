"""A whole `Detector` call of each paper's model against its bare forward pass in eager PyTorch, at 640 × 640 px.

Usage: python benchmarks/paper_speed.py [RUN ...]

Each RUN is a folder that `train` wrote. With none, both papers' models first learn drawn seeds for a minute.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
from timing import median_ms

import cottoneye
from cottoneye.networks.network import Network
from cottoneye.simulate.cotton import GRADES, draw_cotton_tray
from cottoneye.simulate.sets import write_dataset
from cottoneye.training.export import FLOAT_FILE, MODEL_FILE
from cottoneye.training.learner import under
from cottoneye.training.state import State
from cottoneye.training.targets import as_input

tray = partial(draw_cotton_tray, (12, 12, 12), size_px=(640, 640), length_px=55)
timed_ms = partial(median_ms, repeats=12, warm_up=4)


def measure(run):
    state, tensors = State.load(run)
    network = Network(state.recipe.network, len(state.classes)).eval()
    network.load_state_dict(under(tensors, "averaged"))
    image, _ = tray(seed=1000)
    pixels = as_input(torch.from_numpy(image[None]))
    with torch.inference_mode():
        eager_ms = timed_ms(partial(network, pixels.contiguous()))
        last_ms = timed_ms(partial(network.to(memory_format=torch.channels_last), pixels))
    print(f"{network.spec.name}: eager PyTorch {eager_ms:.1f} ms, or {last_ms:.1f} ms channels-last")
    for name in (FLOAT_FILE, MODEL_FILE):
        for engine in ("openvino", "onnxruntime"):
            # This scale undoes the card's, so that the network sees the same 640 px as above.
            detector = cottoneye.Detector(run / name, scale=1 / state.plan.scale, engine=engine)
            call_ms = timed_ms(partial(detector, image))
            print(
                f"  {name} ({detector.card.training['precision']}) on {engine}: {call_ms:.1f} ms, "
                f"{eager_ms / call_ms:.1f}x or {last_ms / call_ms:.1f}x, {len(detector(image))} objects"
            )


def learn_drawn_seeds(folder):
    parts = {"train": (tray(seed=seed) for seed in range(30)), "val": (tray(seed=seed) for seed in range(100, 106))}
    dataset = write_dataset(folder, GRADES, parts)
    for arch in ("yolov5s-carafe", "gz-bot4"):
        yield cottoneye.train(dataset, out=folder / arch, arch=arch, minutes=1, drawn=True).folder


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for run in map(Path, sys.argv[1:] or learn_drawn_seeds(Path(scratch))):
            measure(run)
