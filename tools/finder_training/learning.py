"""Training on lessons that are drawn as it goes, and saving the network as an INT8 model file."""

import copy
import logging
import multiprocessing
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from cottoneye.core.card import Card
from cottoneye.core.files import write_bytes
from cottoneye.training.graph import int8_graph, traced
from cottoneye.training.hardware import Hardware, open_hardware
from cottoneye.training.optimisers import muon, rate_factor
from finder_training.lessons import Lesson, batch, lesson
from finder_training.network import FinderNetwork
from finder_training.real import Crop
from finder_training.scenes import SIDE_PX, Scenes

_BATCH, _RATE = 12, 0.008
# Drawing a lesson takes four times as long as learning from it, so each is used fifteen times.
_STEPS_A_ROUND, _DRAWN_A_ROUND = 150, 120
_KEPT = 8000
# A lesson is chosen by how hard it was when last seen, plus this. Most bare grounds are easy, and a few are not.
_EASIEST = 0.1
_PATIENCE_S = 600

log = logging.getLogger(__name__)


class Team:
    """A process a core, each with its own lessons and one copy of the network. They share only their gradients.

    Threads would wait for each other after every layer, and on a busy computer that takes longer than the work.
    """

    def __init__(self, size: int) -> None:
        weights = sum(parameter.numel() for parameter in FinderNetwork().parameters())
        self.size, self._rows = size, torch.zeros(size, weights + 1).share_memory_()
        self._barrier = multiprocessing.Barrier(size, timeout=_PATIENCE_S)

    def mean(self, rank: int, values: torch.Tensor) -> torch.Tensor:
        self._rows[rank] = values
        self._barrier.wait()
        mean = self._rows.mean(0)
        self._barrier.wait()
        return mean


class Training:
    def __init__(self, crops: dict[str, Crop], minutes: float, team: Team, rank: int) -> None:
        torch.manual_seed(0)
        self.crops, self.team, self.rank = crops, team, rank
        self.network = FinderNetwork().to(memory_format=torch.channels_last)
        self.averaged = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(0.97), use_buffers=True)
        self.optimisers = muon(self.network, self.network.last, _RATE)
        self.lessons: deque[Lesson] = deque(maxlen=_KEPT)
        self.hardness: deque[float] = deque(maxlen=_KEPT)
        self.rng, self.steps, self.done = np.random.default_rng(rank), 0, 0.0
        self.start_s, self.budget_s = time.monotonic(), 60 * minutes

    def rounds(self, names: list[str], until: float) -> Iterator[None]:
        """Learn from the crops named until that share of the budget is spent, pausing after each round."""
        scenes = Scenes({name: self.crops[name] for name in names}, self.rng)
        with open_hardware("cpu") as hardware:
            while self.done < until:
                for _ in range(_DRAWN_A_ROUND * (1 if self.lessons else 2)):
                    try:
                        self.lessons.append(lesson(scenes.sheet()))
                        self.hardness.append(1)
                    except (ValueError, IndexError, OverflowError, cv2.error):  # One freak must not cost the hours.
                        log.exception("A lesson could not be drawn")
                losses = np.mean([self._step(hardware) for _ in range(_STEPS_A_ROUND)], 0)
                if not self.rank:
                    log.info(
                        "%3.0f%%, step %d: centres %.3f, matter %.3f, shapes %.3f, natures %.3f",
                        100 * self.done,
                        self.steps,
                        *losses,
                    )
                yield

    def _step(self, hardware: Hardware) -> np.ndarray:
        odds = np.add(self.hardness, _EASIEST)
        chosen = self.rng.choice(len(odds), _BATCH, p=odds / odds.sum())
        images, *targets = map(torch.from_numpy, batch([self.lessons[index] for index in chosen], self.rng))
        with hardware.autocast():
            features = self.network.features(images, hardware.dtype)
        losses, hardness = self.network.losses(features, *targets)
        losses.sum().backward()
        for index, value in zip(chosen, hardness.tolist(), strict=True):
            self.hardness[index] = value

        gradients = [parameter.grad for parameter in self.network.parameters()]
        done = torch.tensor([(time.monotonic() - self.start_s) / self.budget_s])
        shared = self.team.mean(self.rank, torch.cat([*(one.flatten() for one in gradients), done]))
        *means, done = shared.split([*(one.numel() for one in gradients), 1])
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view(gradient.shape))
        self.done = min(done.item(), 1)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = optimiser.defaults["lr"] * rate_factor(self.done)
            optimiser.step()
            optimiser.zero_grad()
        self.steps += 1
        if self.steps % 8 == 0:
            self.averaged.update_parameters(self.network)
        return losses.detach().numpy()

    def save(self, path: Path, names: list[str]) -> None:
        graph = traced(copy.deepcopy(self.averaged.module).eval(), ["cells"])
        card = Card(
            kind="finder",
            classes=["whole", "broken", "foreign"],
            input_px=SIDE_PX,
            trained_on=f"drawn trays, and the train parts of {', '.join(names)}",
            training={
                "precision": "int8",
                "steps": self.steps,
                "batch": _BATCH * self.team.size,
                "minutes": round(self.done * self.budget_s / 60),
            },
        )
        images = np.stack([self.lessons[-index].image for index in range(1, 65)])
        write_bytes(path, card.model_file(int8_graph(graph, images)))
