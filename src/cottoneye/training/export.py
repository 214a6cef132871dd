"""The last step of training: model files with their cards, scored as users will run them."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from cottoneye.core.card import Card
from cottoneye.core.files import write_bytes
from cottoneye.core.progress import Progress
from cottoneye.data.dataset import Sample
from cottoneye.jobs.evaluate import predict
from cottoneye.messages import Message
from cottoneye.metrics.coco import SCORING_CONFIDENCE
from cottoneye.metrics.scores import Scores, score
from cottoneye.networks.network import Network
from cottoneye.runtime.detector import Detector
from cottoneye.training.graph import float_graph, int8_graph

log = logging.getLogger(__name__)

MODEL_FILE, FLOAT_FILE = "model.onnx", "model-float.onnx"
MAX_INT8_LOSS = 0.005
"""The mAP50 that INT8 may cost."""

_MAX_PHOTOS, _MAX_MP = 2000, 800  # Scoring more would take longer than a short training.


def _score(graph: onnx.ModelProto, card: Card, samples: Sequence[Sample], progress: Progress) -> Scores:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, MODEL_FILE)).write_bytes(card.model_file(graph))
        found = predict(Detector(path, SCORING_CONFIDENCE), samples, progress)
    return score(samples, found, card.classes)


def _scored_card(card: Card, scores: Scores, precision: str) -> Card:
    return replace(
        card,
        threshold=scores.threshold,
        confusion=scores.matches.confusion(scores.threshold, card.band_edges).tolist(),
        scores=scores.overall,
        training=card.training | {"precision": precision},
    )


def export(
    network: Network, card: Card, val: Sequence[Sample], crops: np.ndarray, folder: Path, progress: Progress
) -> Card:
    """Write the float model, and the one to use: INT8 if that is as good. Returns the latter's card."""
    graph = float_graph(network)
    if not any(len(sample.labels) for sample in val):
        log.warning(Message("no_validation"))
        card = replace(card, training=card.training | {"precision": "float"})
        for name in (FLOAT_FILE, MODEL_FILE):
            write_bytes(folder / name, card.model_file(graph))
        return card
    shuffled = [val[index] for index in np.random.default_rng(0).permutation(len(val))[:_MAX_PHOTOS]]
    total_mp = np.cumsum([sample.width * sample.height / 1e6 for sample in shuffled])
    val = shuffled[: total_mp.searchsorted(_MAX_MP / max(card.scale, 1) ** 2) + 1]

    exact = _score(graph, card, val, progress)
    chosen = _scored_card(card, exact, "float")
    write_bytes(folder / FLOAT_FILE, chosen.model_file(graph))

    # Other crops give another rounding, which is worth a try where the first fell just short.
    for calibration in (crops[::2], crops[1::2]):
        quantised = int8_graph(graph, calibration)
        rounded = _score(quantised, card, val, progress)
        log.info(Message("int8_score", map50=100 * exact.curves.map50, int8_map50=100 * rounded.curves.map50))
        if (loss := exact.curves.map50 - rounded.curves.map50) <= MAX_INT8_LOSS:
            graph, chosen = quantised, _scored_card(card, rounded, "int8")
        if not MAX_INT8_LOSS < loss < 3 * MAX_INT8_LOSS:
            break
    write_bytes(folder / MODEL_FILE, chosen.model_file(graph))
    return chosen
