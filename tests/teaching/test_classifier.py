from types import SimpleNamespace

import numpy as np

from cottoneye.core import outlines
from cottoneye.core.progress import silent
from cottoneye.teaching.classifier import learn


def test_where_grades_overlap_the_sound_one_gets_the_benefit_of_the_doubt():
    rng, grade = np.random.default_rng(0), np.arange(200) % 2
    crops = np.broadcast_to(
        np.uint8(rng.normal(150 + 45 * grade, 18).clip(0, 255))[:, None, None, None], (200, 128, 128, 3)
    )
    whole = outlines.in_boxes(np.tile([0, 0, 128, 128], (200, 1)))
    examples = SimpleNamespace(crops=crops.copy(), grade=grade, outlines=whole, litter=[])
    called = learn(None, examples, np.arange(200) // 2 % 5, 0, silent).held_out_logits.argmax(1)
    false_alarms, missed = (np.mean(called[grade == one] != one) for one in (0, 1))
    assert false_alarms < 0.5 * missed < 0.2
