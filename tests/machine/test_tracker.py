import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye import Detections, Tracker
from cottoneye.core import boxes


def at(centres, size=12.0, **columns):
    return Detections(boxes.from_centres(np.array(centres, float).reshape(-1, 2), np.array([size, size])), **columns)


def ids_by_object(path, times, hidden=lambda time, index: False, size=12.0, view=(1280, 720), noise=0.03):
    """Track the objects whose centres `path(time)` gives, and return the ids reported on each."""
    rng, tracker, given_ids = np.random.default_rng(0), Tracker(), {}
    for time in times:
        centres = np.array(path(time), float)
        shown = [i for i, centre in enumerate(centres) if (centre > 0).all() and (centre < view).all()]
        seen = rng.permutation([index for index in shown if not hidden(time, index)]).astype(int)
        tracks = tracker.update(at(centres[seen] + rng.normal(0, noise * size, (len(seen), 2)), size), time)
        for centre, track_id in zip(boxes.centres(tracks.xyxy), tracks.tracker_id, strict=True):
            distances = np.linalg.norm(centres - centre, axis=1)
            if distances.min() < size:
                given_ids.setdefault(distances.argmin(), set()).add(track_id)
    assert tracker.counts.total() == len(given_ids)
    return given_ids


def assert_one_id_each(given_ids, count):
    assert [len(ids) for ids in given_ids.values()] == [1] * count
    assert len(set.union(*given_ids.values())) == count


@pytest.mark.parametrize("count", [1, 5, 150])
@pytest.mark.parametrize("velocity", [(-2000, 0), (1200, 300)])
def test_small_fast_objects_whose_boxes_never_overlap(count, velocity):
    rng = np.random.default_rng(count)
    crossing_s, across = rng.uniform(0.1, 1.5, (count, 1)), np.c_[np.full(count, 640), rng.uniform(100, 620, count)]
    given_ids = ids_by_object(lambda time: across + (time - crossing_s) * velocity, np.arange(60) / 30)
    assert_one_id_each(given_ids, count)


def test_lone_hidden_object_is_reported_at_its_predicted_place():
    tracker = Tracker()
    for frame in range(40):
        centre = [20 + 30 * frame, 100 + 2 * frame]
        tracks = tracker.update(Detections() if 10 <= frame < 30 else at(centre), frame / 30)
        assert tracks.tracker_id.tolist() == ([1] if frame >= 2 else [])
        assert np.allclose(boxes.centres(tracks.xyxy), centre, atol=3)


def test_objects_that_pass_one_at_a_time_are_each_counted():
    given_ids = ids_by_object(lambda time: [[1500 * (time - index), 300] for index in range(6)], np.arange(180) / 30)
    assert_one_id_each(given_ids, 6)


def test_elapsed_time_bridges_dropped_frames():
    start = np.random.default_rng(1).uniform((0, 50), (300, 650), (12, 2))
    times = np.cumsum([0.02] * 4 + [0.02, 0.2, 0.01, 0.1, 0.3, 0.02, 0.15])
    assert_one_id_each(ids_by_object(lambda time: start + np.array([900 * time, 0]), times), 12)


@pytest.mark.parametrize("count", [1, 8])
def test_ids_survive_parallax_a_sudden_stop_and_a_reversal(count):
    rng = np.random.default_rng(2)
    start, gains = np.c_[rng.uniform(20, 200, count), np.linspace(60, 660, count)], rng.uniform(0.75, 1.3, count)

    def path(time):
        travel = np.interp(time, [0, 0.4, 3, 3.5, 4, 4.5], [0, 480, 480, 300, 300, 800])
        return start + np.outer(gains * travel, [1, 0])

    given_ids = ids_by_object(path, np.arange(135) / 30, lambda time, index: index == 1 and 0.3 < time < 3.8, size=30)
    assert_one_id_each(given_ids, count)


def test_a_nearer_object_keeps_its_pace_while_hidden_when_the_camera_speeds_up():
    start, gains, tracker = np.c_[np.full(6, 40), np.linspace(60, 660, 6)], np.array([1.35, *[1] * 5]), Tracker()
    for frame in range(40):
        centres = start + np.outer(gains * np.interp(frame, [0, 25, 40], [0, 250, 800]), [1, 0])
        tracks = tracker.update(at(centres[frame >= 25 :], size=30), frame / 30)
    assert np.linalg.norm(boxes.centres(tracks.xyxy) - centres[0], axis=1).min() < 50


def test_a_hidden_object_follows_the_others_when_the_camera_rolls():
    offsets, tracker = np.random.default_rng(0).uniform(-300, 300, (25, 2)), Tracker()
    offsets[0] = (280, 0)
    for frame in range(45):
        cosine, sine = np.cos(angle := 0.015 * max(frame - 15, 0)), np.sin(angle)
        centres = offsets @ [[cosine, sine], [-sine, cosine]] + (640, 360) + (4 * frame, 0)
        tracks = tracker.update(at(centres[frame >= 15 :], size=30), frame / 30)
    assert np.linalg.norm(boxes.centres(tracks.xyxy) - centres[0], axis=1).min() < 15
    assert tracker.counts.total() == 25


def test_class_is_a_vote_and_a_flicker_is_no_track():
    tracker = Tracker()
    for frame, class_id in enumerate([2, 1, 1, 1, 2]):
        flicker = at([500, 400]) if frame == 3 else Detections()
        tracks = tracker.update(Detections.join([at([50 + 5 * frame, 50], class_id=[class_id]), flicker]), frame / 30)
    assert (tracks.class_id.tolist(), tracker.counts) == ([1], {1: 1})
    tracker.finish()
    assert [(track.id, track.frames) for track in tracker.ended] == [(1, 5), (0, 1)]
    assert tracker.counts == {1: 1}


def test_going_back_in_time_ends_the_tracks():
    tracker = Tracker()
    for time in (5.0, 5.1, 5.2, 1.0, 1.1, 1.2):
        tracks = tracker.update(at([50, 50]), time)
    assert tracks.tracker_id.tolist() == [2]


def test_state_does_not_grow_along_a_row():
    tracker = Tracker()
    for frame in range(300):
        tracker.update(at([[x - 40 * frame % 200, 100] for x in range(200, 1200, 200)], size=30), frame / 30)
    assert tracker.counts.total() > 60
    assert len(tracker.tracks) < 15


@given(st.lists(st.tuples(st.floats(0, 2), st.lists(st.tuples(*[st.integers(-50, 400)] * 4), max_size=6)), max_size=12))
def test_any_boxes_give_finite_tracks_with_distinct_ids(frames):
    tracker, time = Tracker(), 0.0
    for step, xyxy in frames:
        time += step
        tracks = tracker.update(Detections(xyxy), time)
        assert np.isfinite(tracks.xyxy).all()
        assert len(set(tracks.tracker_id)) == len(tracks)


def test_false_boxes_make_no_tracks_and_do_not_steal_a_hidden_one():
    rng, tracker = np.random.default_rng(0), Tracker()
    for frame in range(400):
        found = [rng.uniform(0, (1280, 720))] if frame % 3 else []
        centre = [25 * (frame - 300), 300]
        found += [centre] if 300 < frame < 315 or 330 < frame < 350 else []
        tracks = tracker.update(at(found, size=20), frame / 30)
        if 305 < frame < 350:
            assert np.allclose(boxes.centres(tracks.xyxy), [centre], atol=10)
    assert tracker.counts == {0: 1}
