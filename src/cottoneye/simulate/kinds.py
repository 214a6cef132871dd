"""Seeds of many crops: their shapes, colours and markings."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from cottoneye.simulate.bodies import Body, axes, depth, dome, outline, silhouette
from cottoneye.simulate.cotton import COATS, cotton_seed
from cottoneye.simulate.paint import Rng, blur, hsv, log_uniform, noise, tint

Span = tuple[float, float]
Marking = Callable[[Rng, Body, np.ndarray], None]
"""Paints a body, given a second colour that all seeds of its variety share."""
Source = Callable[[Rng, float, int], list[Body]]
"""Gives a number of bodies of one variety, for which the root of length times width is about so many pixels."""

_WHITE, _CREAM, _STRAW, _YELLOW = (228, 224, 212), (218, 196, 150), (190, 150, 85), (228, 170, 45)
_ORANGE, _RED, _BROWN, _BLACK, _GREEN = (225, 115, 55), (115, 32, 32), (105, 68, 42), (30, 28, 30), (115, 130, 65)
_COLOURS = (_WHITE, _CREAM, _STRAW, _YELLOW, _ORANGE, _RED, _BROWN, _BLACK, _GREEN)


def _hilum(rng: Rng, body: Body, second: np.ndarray) -> None:
    """The scar where the seed hung in its pod, with a ring round it."""
    along, across = axes(body.cover)
    distance = np.hypot((along - rng.normal(0, 0.15)) / rng.uniform(0.15, 0.35), (across - rng.uniform(-1, 0.2)) / 0.17)
    tint(body.colour, second, 3 * (rng.uniform(1, 2.2) - distance))
    tint(body.colour, np.array(_WHITE), 3 * (0.8 - distance))


def _mottles(rng: Rng, body: Body, second: np.ndarray) -> None:
    cell_px = len(body.cover) * log_uniform(rng, 0.06, 0.4)
    tint(body.colour, second, 2.5 * (noise(rng, body.cover.shape, cell_px, rng.uniform(1, 2.5)) - rng.uniform(0.2, 1)))


def _stripes(rng: Rng, body: Body, second: np.ndarray) -> None:
    along, across = axes(body.cover)
    bands = np.cos(across / np.sqrt(1.1 - along**2) * rng.uniform(5, 13) + rng.uniform(0, 7))
    tint(body.colour, second, bands - 0.3 + 0.3 * noise(rng, body.cover.shape, 2, 6))
    tint(body.colour, second, (0.25 - depth(body.cover)) * rng.uniform(0, 6))


def _ribs(rng: Rng, body: Body, second: np.ndarray) -> None:
    ribs = noise(rng, body.cover.shape, len(body.cover) / 8, 14)
    body.height_px += ribs * (len(ribs) / 60)
    body.colour *= 1 + 0.07 * ribs[..., None]


def _rim(rng: Rng, body: Body, second: np.ndarray) -> None:
    groove = np.exp(-(((depth(body.cover) - rng.uniform(0.12, 0.25)) / 0.09) ** 2))
    body.height_px -= groove * (len(groove) / 45)
    tint(body.colour, second, groove * rng.uniform(0, 0.4))


def _crease(rng: Rng, body: Body, second: np.ndarray) -> None:
    """The furrow of wheat and coffee, which shows on the seeds that lie on their backs."""
    along, across = axes(body.cover)
    offset = across - rng.normal(0, 0.2) - rng.normal(0, 0.08) * np.sin(4 * along)
    furrow = np.exp(-((offset / rng.uniform(0.07, 0.18)) ** 2)) * (rng.random() < 0.65)
    body.height_px -= furrow * (len(furrow) / 10)
    tint(body.colour, second if rng.random() < 0.4 else 20, furrow * rng.uniform(0.2, 0.8))


def _germ(rng: Rng, body: Body, second: np.ndarray) -> None:
    """The pale tip of maize and rice, and the hollow beside it."""
    along, across = axes(body.cover)
    hollow = (4 * (1 - np.hypot((along - 0.4) / 0.7, across / 0.42))).clip(0, 1) * (rng.random() < 0.55)
    body.height_px -= hollow * (len(hollow) / 30)
    tint(body.colour, np.array(_WHITE), rng.uniform(0.3, 0.8) * hollow + (3 * (along - rng.uniform(0.4, 0.8))).clip(0))


def _glassy(rng: Rng, body: Body, second: np.ndarray) -> None:
    """The ground shows through a grain of rice, except where it is chalky and where its edge scatters light."""
    chalk = noise(rng, body.cover.shape, len(body.cover) / 1.5, 2) - rng.uniform(0, 2)
    body.cover *= 0.6 + 0.4 * (chalk.clip(0) + rng.random() * (1 - depth(body.cover)) ** 3).clip(0, 1)


def _wrinkles(rng: Rng, body: Body, second: np.ndarray) -> None:
    folds = np.abs(noise(rng, body.cover.shape, len(body.cover) / rng.uniform(2.5, 7), 1.5))
    body.height_px += folds * (len(folds) * rng.uniform(0.01, 0.045))
    body.colour *= 0.9 + 0.12 * folds[..., None]


@dataclass(frozen=True)
class Kind:
    """The spans from which a variety of one crop takes its looks. See `outline` for the terms."""

    aspect: Span
    colours: tuple[tuple[int, int, int], ...]
    markings: tuple[Marking, ...]
    squareness: Span = (1.9, 2.3)
    taper: Span = (0, 0.08)
    point: Span = (0, 0)
    bend: Span = (0, 0.08)
    lumps: Span = (0.003, 0.02)
    plumpness: Span = (0.6, 1)

    def __call__(self, rng: Rng, size_px: float, count: int) -> list[Body]:
        colour = natural_colour(rng, self.colours)
        second = natural_colour(rng, (_BLACK, _RED, _BROWN) if colour.mean() > 110 else (_WHITE, _CREAM, _STRAW))
        markings = [marking for marking in self.markings if rng.random() < 0.65]
        stretch = np.sqrt(rng.uniform(*self.aspect))
        squareness, lumps, plumpness = (rng.uniform(*span) for span in (self.squareness, self.lumps, self.plumpness))
        gloss, polish = log_uniform(rng, 0.02, 0.9), log_uniform(rng, 6, 150)
        spread, roughness = log_uniform(rng, 0.02, 0.2), log_uniform(rng, 0.008, 0.09)

        bodies = []
        for _ in range(count):
            taper, point, bend = (rng.uniform(*span) for span in (self.taper, self.point, self.bend))
            sides_px = size_px * stretch, size_px / stretch
            cover = silhouette(
                outline(rng, *sides_px, squareness=squareness, taper=taper, point=point, bend=bend, lumps=lumps)
            )
            if rng.random() < 0.04:  # Snapped off.
                cover *= ((rng.uniform(0.2, 0.6) - axes(cover)[0] + 0.2 * axes(cover)[1]) * size_px / 2).clip(0, 1)
            fine, coarse = noise(rng, cover.shape, size_px / 18), noise(rng, cover.shape, size_px / 3)
            own = (colour * np.exp(rng.normal(0, spread) + rng.normal(0, spread / 3, 3))).astype(np.float32)
            height_px = dome(cover, plumpness) + size_px * (roughness * fine / 12 + lumps * coarse / 2)
            bodies.append(Body(own * (1 + roughness * (fine + coarse))[..., None], cover, height_px, gloss, polish))
            for marking in markings:
                marking(rng, bodies[-1], second)
        return bodies


def natural_colour(rng: Rng, colours: tuple[tuple[int, int, int], ...] = _COLOURS) -> np.ndarray:
    """One of `colours`, more or less, or now and then the colour of another crop or of a dyed coat."""
    chance = rng.random()
    if chance < 0.1:
        return hsv(rng.random(), rng.uniform(0.2, 0.85), rng.uniform(0.3, 0.9))
    return rng.choice(_COLOURS if chance < 0.25 else colours) * rng.normal(1, 0.04, 3) * rng.uniform(0.8, 1.08)


def _cotton(rng: Rng, size_px: float, count: int) -> list[Body]:
    coat = list(COATS)[rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])]
    return [cotton_seed(rng, rng.integers(3).item(), coat, 1.32 * size_px) for _ in range(count)]


def _fuzzy_cotton(rng: Rng, size_px: float, count: int) -> list[Body]:
    """Seed as it leaves the gin: under a felt of short fibres, which stand out from its edge."""
    fuzz = np.array([(226, 222, 210), (200, 192, 170), (160, 165, 140), (170, 140, 105)], np.float32)[rng.integers(4)]
    bodies = _cotton(rng, 0.92 * size_px, count)
    for body in bodies:
        room = int(size_px / 6) + 1
        colour, cover, height_px = (
            cv2.copyMakeBorder(part, room, room, room, room, cv2.BORDER_REPLICATE)
            for part in (body.colour, body.cover, body.height_px)
        )
        fibres, tufts = noise(rng, cover.shape, size_px / 30, 4), noise(rng, cover.shape, size_px / 5)
        tint(colour, fuzz * (1 + 0.06 * fibres)[..., None], rng.uniform(0.7, 1.3) + 0.2 * tufts + (1 - cover))
        halo = blur(cover, size_px / 14)
        body.colour, body.height_px = colour, blur(height_px, size_px / 14) + tufts * (size_px / 90)
        body.cover, body.gloss = (halo * (2.2 + 0.5 * fibres + 0.4 * tufts)).clip(cover, 1), 0
    return bodies


def _coated(rng: Rng, size_px: float, count: int) -> list[Body]:
    """Cotton seed under a film of any dye."""
    dye, bodies = hsv(rng.random(), rng.uniform(0.4, 0.9), rng.uniform(0.4, 0.9)), _cotton(rng, size_px, count)
    for body in bodies:
        tint(body.colour, dye, 0.9 + 0.15 * noise(rng, body.cover.shape, size_px / 8))
    return bodies


def _silhouettes(rng: Rng, size_px: float, count: int) -> list[Body]:
    """Seeds of one flat colour, as on a light table or in a diagram."""
    stretch, squareness = np.sqrt(log_uniform(rng, 1, 6)), max(2, rng.uniform(1.4, 2.8))
    cover = silhouette(outline(rng, size_px * stretch, size_px / stretch, squareness=squareness, lumps=0))
    return [Body(np.full((*cover.shape, 3), natural_colour(rng), np.float32), cover, np.zeros_like(cover))] * count


KINDS: dict[str, Source] = {
    "silhouette": _silhouettes,
    "cotton": _cotton,
    "fuzzy cotton": _fuzzy_cotton,
    "coated cotton": _coated,
    "soybean": Kind((1, 1.3), (_CREAM, _CREAM, _STRAW, _GREEN, _BLACK), (_hilum,), plumpness=(0.85, 1)),
    "pepper": Kind((1, 1.2), (_BLACK, _BROWN, _GREEN), (_wrinkles, _mottles), lumps=(0.005, 0.04)),
    "lentil": Kind((1, 1.12), (_ORANGE, _STRAW, _GREEN, _BROWN), (_rim,), (2, 2), plumpness=(0.15, 0.5)),
    "bean": Kind((1.3, 2.2), (_RED, _BLACK, _WHITE, _GREEN), (_hilum,), (2.1, 2.8), bend=(0, 0.4)),
    "pinto": Kind((1.3, 1.9), (_CREAM, _STRAW, _RED), (_mottles, _mottles, _hilum), (2.1, 2.7), bend=(0, 0.3)),
    "rice": Kind((2, 4.6), (_WHITE, _WHITE, _CREAM), (_germ, _glassy), (2, 2.9), bend=(0, 0.2), plumpness=(0.2, 0.8)),
    "paddy": Kind((2.6, 6), (_STRAW, _CREAM, _BROWN), (_ribs, _crease), (1.5, 2.2), point=(0, 0.15), bend=(0, 0.3)),
    "grass": Kind((4.5, 10), (_STRAW, _CREAM, _BROWN), (_ribs,), (1.4, 2.1), (0, 0.25), (0, 0.15), (0, 0.5)),
    "wheat": Kind((1.7, 2.7), (_STRAW, _CREAM), (_crease, _germ), (1.7, 2.5), (0, 0.15)),
    "maize": Kind(
        (1.05, 1.6), (_YELLOW, _YELLOW, _ORANGE), (_germ, _germ), (2.2, 3.8), (0.1, 0.35), (0, 0.3), lumps=(0.01, 0.04)
    ),
    "chickpea": Kind((1.05, 1.35), (_CREAM, _STRAW), (_wrinkles, _crease), point=(0, 0.35), lumps=(0.02, 0.05)),
    "sunflower": Kind((1.6, 3), (_BLACK, _BLACK, _BROWN), (_stripes, _ribs), (1.9, 2.5), (0.15, 0.35), (0, 0.15)),
    "pumpkin": Kind(
        (1.5, 2.2), (_WHITE, _CREAM, _GREEN, _BROWN), (_rim,), taper=(0.1, 0.3), point=(0, 0.2), plumpness=(0.1, 0.45)
    ),
    "coffee": Kind((1.2, 1.6), (_BROWN, _GREEN, _BLACK), (_crease, _crease, _wrinkles), (2, 2.6)),
    "buckwheat": Kind((1, 1.8), _COLOURS, (_wrinkles, _mottles), (1.3, 3), (0, 0.5), lumps=(0.03, 0.1)),
}
