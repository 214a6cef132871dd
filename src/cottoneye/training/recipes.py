"""The recipes that have a name."""

from dataclasses import replace

from cottoneye.core.errors import InputError
from cottoneye.training.recipe import Recipe

# Whole photos and SGD. The bud paper gives no rate or length, so it takes the seed paper's.
_PUBLISHED = Recipe(
    epochs=200, optimiser="sgd", learning_rate=0.01, image_px=640, crop_px=640, paste=0.0, near_objects=0.0, turn=1.0
)
RECIPES = {
    "default": Recipe(),
    "seed-paper": replace(
        _PUBLISHED,
        arch="yolov5s-carafe",
        box_loss="eiou",
        batch=16,
        mosaic=0.0,
        zoom=0.0,
        colour=0.0,
        brightness=0.3,
        noise=0.05,
        salt_and_pepper=0.02,
    ),
    "bud-paper": replace(_PUBLISHED, arch="gz-bot4", box_loss="xiou", batch=20, mosaic=1.0),
}


def find_recipe(recipe: str | Recipe) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if recipe not in RECIPES:
        raise InputError("unknown_recipe", recipe=recipe, recipes=", ".join(RECIPES))
    return RECIPES[recipe]
