import numpy as np
import pytest

from cottoneye.runtime.familiar import Familiar
from cottoneye.teaching.familiarity import learn_familiar


def views(rng, count):
    """The first features vary together, as lighting makes them."""
    features = rng.normal(size=(count, 1, 60)) + 5 * rng.normal(size=(count, 1, 1)) * (np.arange(60) < 30)
    return {"features": features, "colours": rng.normal(size=(count, 1, 9))}


@pytest.mark.parametrize("mis_sorted", [0, 10])
@pytest.mark.parametrize(
    ("view", "shift", "least", "most"),
    [("features", 0, 0.01, 0.07), ("features", 4 * (-1) ** np.arange(60), 0.95, 1), ("colours", 2, 0.8, 1)],
)
def test_few_usual_seeds_are_flagged_and_most_others(mis_sorted, view, shift, least, most):
    rng = np.random.default_rng(0)
    taught = views(rng, 200)
    taught["features"][:mis_sorted] += rng.normal(0, 3, (mis_sorted, 1, 60))
    familiar = learn_familiar(np.zeros(200, int), np.arange(200) % 5, np.array([0.04]), **taught)
    lot = {name: values[:, 0] + (shift if name == view else 0) for name, values in views(rng, 2000).items()}
    flagged = Familiar.from_bytes(familiar.to_bytes()).unusual(np.zeros(2000, int), **lot).mean()
    assert least * (not mis_sorted or np.any(shift)) <= flagged <= most
