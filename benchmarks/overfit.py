"""Every network learns four drawn photos by heart, and its model file then agrees with PyTorch on both engines.

Usage: python benchmarks/overfit.py [NETWORK ...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from cottoneye.core import boxes
from cottoneye.core.card import Card
from cottoneye.data.dataset import Sample
from cottoneye.metrics.coco import SCORING_CONFIDENCE, average_precision
from cottoneye.networks.network import Network
from cottoneye.networks.specs import ARCHS
from cottoneye.runtime.detector import Detector
from cottoneye.simulate.cotton import GRADES, draw_cotton_tray
from cottoneye.training.crops import Batch
from cottoneye.training.graph import Deployed, float_graph
from cottoneye.training.hardware import open_hardware
from cottoneye.training.learner import Learner
from cottoneye.training.recipe import Recipe

WIDTH, HEIGHT, SEED_PX, STEPS = 96, 64, 26, 100


def learn_by_heart(arch, batch):
    torch.manual_seed(0)
    network = Network(ARCHS[arch], len(GRADES))
    network.head.fit(np.concatenate([boxes.sides(labels.xyxy) for labels in batch.labels]))
    with open_hardware("cpu") as hardware:
        learner = Learner(network, Recipe(optimiser="adamw", learning_rate=0.005), hardware)
        for step in range(STEPS):
            learner.learn(batch, step, step / STEPS)
    return learner.averaged


def overfit(arch, folder):
    """By engine: mAP50 on the photos learned, and the outputs' largest difference from PyTorch's on a larger one.

    The difference is a share of the outputs' range. OpenVINO's is larger where the processor lets it use bf16.
    """
    pictures = [draw_cotton_tray((1, 1, 1), seed=i, size_px=(WIDTH, HEIGHT), length_px=SEED_PX) for i in range(4)]
    network = learn_by_heart(arch, Batch(np.stack([image for image, _ in pictures]), [one for _, one in pictures]))
    graph, path = float_graph(network), Path(folder, "model.onnx")
    card = Card(
        kind="trained", classes=GRADES, input_px=WIDTH, trained_on="", photo_px=[WIDTH] * 3, object_px=[SEED_PX] * 3
    )
    path.write_bytes(card.model_file(graph))

    samples = [Sample(path, WIDTH, HEIGHT, labels) for _, labels in pictures]
    oblong = draw_cotton_tray((5, 5, 5), seed=9, size_px=(160, 288), length_px=SEED_PX)[0][None]
    with torch.no_grad():
        wanted = np.concatenate([level.flatten() for level in Deployed(network)(torch.from_numpy(oblong))])
    results = {}
    for engine in {"onnxruntime", Detector(path).engine.name}:
        detector = Detector(path, SCORING_CONFIDENCE, scale=1, engine=engine)
        map50 = average_precision(samples, [detector(image) for image, _ in pictures], len(GRADES)).map50
        got = np.concatenate([level.ravel() for level in detector.engine.run(oblong)])
        results[engine] = map50, np.abs(got - wanted).max() / np.ptp(wanted)
    return results


if __name__ == "__main__":
    for arch in sys.argv[1:] or ARCHS:
        with tempfile.TemporaryDirectory() as folder:
            results = sorted(overfit(arch, folder).items())
        cells = (f"{engine}: mAP50 {100 * map50:5.1f}, off by {error:.1e}" for engine, (map50, error) in results)
        print(f"{arch:<16}", *cells, sep="   ", flush=True)
