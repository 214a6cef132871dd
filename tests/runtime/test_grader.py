import numpy as np

from cottoneye.runtime.grader import call, refined


def test_each_further_look_goes_only_to_the_seeds_still_in_doubt():
    asked = []

    def look(answers):
        return lambda chosen: asked.append(np.flatnonzero(chosen).tolist()) or np.array(answers)[chosen]

    first = np.array([[5.0, 0], [0.5, 0], [0.5, 0]])
    logits = refined(first, look([[0, 9], [0, 4], [0.5, 0]]), look([[0, 9], [9, 0], [0, 4]]))
    assert (asked, call(logits)[1].tolist()) == ([[1, 2], [2]], [0, 1, 1])
