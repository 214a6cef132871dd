import numpy as np
import pytest

from cottoneye.teaching.ridge import ridge


def seeds(count, size=30):
    rng, grades = np.random.default_rng(0), np.arange(count) % 2
    return (rng.normal(size=(count, 2, size)) + grades[:, None, None] * (np.arange(size) < 5)).astype("f4"), grades


def test_few_seeds_and_many_are_solved_alike():
    features, grades = seeds(10)
    few = ridge(features, grades, np.ones(10, bool), 0.01)
    many = ridge(np.tile(features, (4, 1, 1)), np.tile(grades, 4), np.ones(40, bool), 0.01)
    assert np.vstack(few) == pytest.approx(np.vstack(many), abs=1e-4)


def test_a_rare_grade_weighs_as_much_as_a_common_one():
    features, grades = seeds(2000)
    weight, bias = ridge(features, grades, (grades == 0) | (np.arange(2000) < 200), 0.001)
    right = (features.mean(1) @ weight + bias).argmax(1) == grades
    assert min(right[grades == grade].mean() for grade in (0, 1)) > 0.88
