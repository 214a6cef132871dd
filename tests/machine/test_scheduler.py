"""From exact boxes to cuts. tests/jobs/test_track.py starts from pixels."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cottoneye import Detections, Tracker
from cottoneye.core import boxes
from cottoneye.machine.scheduler import Scheduler

CLASSES = ["single", "multiple", "sheltered", "weed"]
STEADY = [(0, 800)]
# The picture's x and y for a point that is ahead and to the right.
ROTATIONS = {"left": [[1, 0], [0, 1]], "right": [[-1, 0], [0, -1]], "up": [[0, 1], [-1, 0]], "down": [[0, -1], [1, 0]]}


def changed(rig, part, **values):
    return replace(rig, **{part: replace(getattr(rig, part), **values)})


def drive(rig, buds, speeds=STEADY, seconds=2.5, *, read=None, hidden=None, fault=None, forget_at=None, class_id=0):
    """Pass over `buds` (along, across, height) at speeds given by pairs of time and mm/s.

    Returns the outcomes, and where each cut landed.
    """
    times = np.arange(-1, seconds + 1, 0.001)
    travel = np.cumsum(np.interp(times, *np.transpose(speeds))) * 0.001
    travel -= np.interp(0, times, travel)
    buds, camera = np.array(buds, float), rig.camera
    tracker, scheduler, decisions = Tracker(), Scheduler(rig, CLASSES), []
    for frame in range(round(seconds * 30)):
        time = frame / 30
        if rig.speed.mm_per_s == "live":
            speed = np.interp(time, *np.transpose(speeds))
            scheduler.odometer.add(time, read(time, speed) if read else speed)
        scales = camera.focal_px / (camera.height_mm - buds[:, 2:])
        offsets = (buds[:, :2] - (np.interp(time - camera.latency_s, times, travel), 0)) * scales
        centres = offsets @ ROTATIONS[camera.objects_move] + np.divide(camera.frame_px, 2)
        xyxy = boxes.clip(boxes.from_centres(centres, 25 * scales), *camera.frame_px)
        xyxy = xyxy[:0] if hidden and hidden(time) else xyxy
        if frame == forget_at:
            tracker.finish()
            scheduler.step(tracker, time - 0.001, time)
        tracker.update(Detections(xyxy, class_id=np.full(len(xyxy), class_id)), time)
        decisions += scheduler.step(tracker, time, time + 0.01, fault and fault(time))
    decisions += scheduler.finish(seconds)
    cuts = [
        (np.interp(one.time_s + one.delay_s + rig.tool.latency_s, times, travel) - rig.tool.distance_mm, *place)
        for one in decisions
        if one.outcome == "fire"
        for place in [(one.fix.across_mm, one.fix.height_mm)]
    ]
    return [one.outcome for one in decisions], np.reshape(cuts, (-1, 3))


@settings(max_examples=16)
@given(st.floats(-110, 110), st.floats(560, 940), st.floats(500, 1500), st.sampled_from(list(ROTATIONS)))
def test_cut_lands_on_the_bud_whichever_way_the_camera_is_turned(topper, across, height, speed, direction):
    bud = (550, across, height)
    outcomes, cuts = drive(changed(topper, "camera", objects_move=direction), [bud], [(0, speed)], 1250 / speed)
    assert outcomes == ["fire"]
    assert cuts[0] == pytest.approx(bud, abs=0.5)


def test_an_error_in_speed_is_the_same_share_of_the_distance(topper):
    _, cuts = drive(topper, [(550, 0, 700)], read=lambda time, speed: 1.01 * speed)
    assert cuts[0, 2] == pytest.approx(1300 - 606, abs=0.5)


def test_each_refusal_has_its_reason(topper):
    buds = [(500, 20, 800), (520, -20, 800), (700, 150, 800), (900, 0, 500), (1100, 100, 700)]
    assert drive(topper, buds)[0] == ["fire", "fire", "out-of-reach", "out-of-reach", "fire"]
    slow = changed(topper, "tool", recovery_s=0.2)
    assert drive(slow, [(500, 20, 800), (600, 20, 800), (700, 20, 800)])[0] == ["fire", "recovering", "fire"]
    assert drive(changed(topper, "tool", latency_s=1.5), [(500, 0, 800)])[0] == ["late"]
    assert drive(topper, [(500, 0, 700)], hidden=lambda time: not 0.5 < time < 0.62)[0] == ["uncertain"]
    assert drive(changed(topper, "speed", tolerance_percent=3), [(500, 0, 600)])[0] == ["uncertain"]
    assert drive(topper, [(500, 0, 700)], seconds=1)[0] == ["ended"]
    assert drive(topper, [(500, 0, 700)], class_id=3)[0] == []


@pytest.mark.parametrize("back_mm_per_s", [0, -500])
def test_stopping_or_backing_up_on_the_way_to_the_tool_loses_nothing(topper, back_mm_per_s):
    buds = [(500 + 150 * index, 20, 620 + 40 * index) for index in range(7)]
    speeds = [(1, 800), (1.8, 0), (2, 0), (2.5, back_mm_per_s), (3, back_mm_per_s), (3.5, 0), (4.3, 800)]
    outcomes, cuts = drive(topper, buds, speeds, 6)
    assert outcomes.count("fire") == len(buds)
    assert np.abs(cuts - buds).max() < 10


def test_a_broken_track_fires_once(topper):
    outcomes, _ = drive(topper, [(600, 0, 650)], forget_at=24)
    assert sorted(outcomes) == ["duplicate", "fire"]


@pytest.mark.parametrize("read", [None, lambda time, speed: abs(speed), lambda time, speed: max(speed, 0.9 * speed)])
def test_backing_up_past_a_cut_bud_never_cuts_it_again(topper, read):
    speeds = [(1.5, 800), (1.8, -800), (3, -800), (3.3, 800)]
    outcomes, cuts = drive(
        topper, [(500, 0, 700), (800, 50, 700), (950, -50, 750)], speeds, 5.5, read=read, forget_at=92
    )
    assert "duplicate" in outcomes
    assert np.sum(abs(cuts[:, 1]) < 20) == 1


def test_a_stop_under_a_fixed_speed_is_a_fault_and_no_blind_cut(topper):
    buds = [(500 + 200 * index, 0, 900) for index in range(10)]
    outcomes, cuts = drive(topper.at_speed(800), buds, [(1, 800), (1.03, 0), (3, 0), (3.03, 800)], 5.5)
    assert "fault-motion" in outcomes
    nearest = np.abs(cuts[:, :1] - np.array(buds)[:, 0]).argmin(1)
    assert len(set(nearest)) == len(cuts) >= 6
    assert np.abs(cuts - np.array(buds)[nearest]).max() < 10


def test_a_fault_drops_what_waits_and_work_resumes(topper):
    buds = [(500, 0, 900), (1800, 0, 700)]
    outcomes, cuts = drive(topper, buds, seconds=3.2, fault=lambda time: "camera" if 1.1 < time < 1.5 else None)
    assert outcomes == ["fault-camera", "fire"]
    assert cuts[0] == pytest.approx(buds[1], abs=1)


def test_a_wrong_direction_in_the_rig_fires_nothing(topper):
    outcomes, cuts = drive(
        topper, [(-500 - 200 * index, 0, 700) for index in range(5)], [(0, -800)], read=lambda *_: 800
    )
    assert (set(outcomes) - {"ended"}, len(cuts)) == ({"fault-motion"}, 0)
