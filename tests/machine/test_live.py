"""Whole runs against a real loopback socket, a real pseudo-terminal and a real stream, each cut in mid-run.

Times are judged on the lines' own clock, and loosely, so that a busy computer passes too.
"""

import http.server
import json
import os
import select
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from cottoneye import Detections, Detector, InputError, read_video, track
from cottoneye.machine.link import Link, checksum
from cottoneye.machine.locate import Fix
from cottoneye.machine.rig import EXAMPLES
from cottoneye.machine.scheduler import Decision
from cottoneye.machine.watchdog import LIMIT_S, Watchdog
from cottoneye.media.recording import VideoWriter
from cottoneye.models import ROW_MODEL

MM_PER_S, PX_PER_MM, SPACING_PX = 800, 0.375, 100


def wait_until(condition, what):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline, f"never saw {what}"
        time.sleep(0.005)
    return result


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def picture(time_s):
    """Bright squares that stand for buds 600 mm from the lens."""
    image = np.zeros((180, 320, 3), np.uint8)
    shift = round(time_s * MM_PER_S * PX_PER_MM)
    for index in range(shift // SPACING_PX, shift // SPACING_PX + 5):
        x, y = index * SPACING_PX - shift, 60 + 17 * (index % 4)
        cv2.rectangle(image, (x, y), (x + 11, y + 11), (255, 255, 255), -1)
    return image


class Squares(Detector):
    """Finds those squares at next to no cost, unless it is told to stall."""

    def __init__(self):
        super().__init__(ROW_MODEL)
        self.running = threading.Event()
        self.running.set()

    def for_video(self):
        def find(image):
            self.running.wait()
            stats = cv2.connectedComponentsWithStats((image[..., 1] > 128).astype(np.uint8))[2][1:]
            return Detections(np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]])

        return find


class Camera(http.server.ThreadingHTTPServer):
    """Streams motion JPEG. Its `state` is "on", "frozen", "silent" or "off"."""

    def __init__(self):
        camera, self.state = self, "on"

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=frame\r\n\r\n")
                image = picture(0)
                with suppress(OSError):
                    while camera.state != "off":
                        image = picture(time.monotonic()) if camera.state == "on" else image
                        jpeg = cv2.imencode(".jpg", image)[1].tobytes()
                        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
                        self.wfile.write(b"" if camera.state == "silent" else head + jpeg + b"\r\n")
                        time.sleep(0.025)

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Controller:
    """Answers every line with ACK, and sends the speed, for as long as it is `reading` and `sending_speed`."""

    def __init__(self, kind, folder):
        self.lines, self.reading, self.sending_speed, self.plugged, self.done = [], True, True, True, False
        self._server = socket.create_server(("127.0.0.1", 0)) if kind == "socket" else None
        self.port = f"socket://127.0.0.1:{self._server.getsockname()[1]}" if self._server else str(folder / "tty")
        self._terminal = None if self._server else self._new_terminal()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _new_terminal(self):
        import tty

        ours, theirs = os.openpty()
        tty.setraw(theirs)
        Path(self.port).symlink_to(os.ttyname(theirs))  # As a udev rule keeps the name of a replugged device.
        return ours, theirs

    def _run(self):
        while not self.done:
            if not self.plugged:
                time.sleep(0.005)
            elif not self._server:
                (ours, theirs), self._terminal = self._terminal or self._new_terminal(), None
                self._talk(ours, lambda count: os.read(ours, count), lambda data: os.write(ours, data))  # noqa: B023
                Path(self.port).unlink()
                os.close(ours), os.close(theirs)
            elif select.select([self._server], [], [], 0.01)[0]:
                with self._server.accept()[0] as connection:
                    self._talk(connection, connection.recv, connection.sendall)

    def _talk(self, wire, read, write):
        heard = b""
        with suppress(OSError):
            while self.plugged and not self.done:
                if not self.reading:
                    time.sleep(0.005)
                elif select.select([wire], [], [], 0.01)[0]:
                    if not (data := read(65536)):
                        return
                    *lines, heard = (heard + data).split(b"\n")
                    for text, _, given in (line.rpartition(b" *") for line in lines):
                        if given == b"%02X" % checksum(text):
                            self.lines.append(text.decode().split())
                            write(b"ACK %s\r\n" % text.split()[1] + b"SPEED %d\n" % MM_PER_S * self.sending_speed)

    def expect(self, kind, detail=None):
        """The next line of this kind."""
        start = len(self.lines)
        return wait_until(
            lambda: next((line for line in self.lines[start:] if line[0] == kind and detail in (None, line[-1])), None),
            f"{kind} {detail}: {self.lines[-3:]}",
        )

    def close(self):
        self.done = True
        self._thread.join()
        if self._server:
            self._server.close()


@pytest.fixture
def rig(topper):
    camera = replace(topper.camera, frame_px=[320, 180], focal_px=225, latency_s=0)
    return replace(topper, camera=camera, targets=replace(topper.targets, height_tolerance_mm=100))


@pytest.fixture
def camera():
    with Camera() as server:
        yield server
        server.state = "off"
        server.shutdown()


@pytest.fixture(params=["socket", "terminal"])
def controller(request, tmp_path):
    if request.param == "terminal" and not hasattr(os, "openpty"):
        pytest.skip("this system has no pseudo-terminals")
    controller = Controller(request.param, tmp_path)
    yield controller
    controller.close()


@pytest.fixture
def machine(camera, controller, rig, tmp_path):
    """A run that has begun to fire. Afterwards, checks what must hold whatever was cut."""
    detector, video, frames = Squares(), read_video(camera.url), []
    options = {"rig": rig, "port": controller.port, "out": tmp_path, "progress": lambda *news: frames.append(news)}
    with ThreadPoolExecutor(1) as pool, video:
        run = pool.submit(track, video, detector, **options)
        controller.expect("FIRE")
        yield detector, frames
        detector.running.set()
    run.result()
    wait_until(lambda: controller.lines[-1][-1] == "ended", "the last line")
    numbers = [int(line[1]) for line in controller.lines]
    assert numbers == sorted(set(numbers))
    last_seen_s = {row["track"]: row["last_s"] for row in rows_of(tmp_path / "tracks.jsonl")}
    state, troubled_s, fires = None, 0, []
    for line in controller.lines:
        if line[0] == "FIRE":
            assert state == "OK"
            assert last_seen_s[int(line[8])] > troubled_s - LIMIT_S, "a target from before a fault was fired"
            fires.append(line)
        else:
            state, troubled_s = line[0], troubled_s if line[0] == "OK" else int(line[2]) / 1000
    assert len({line[8] for line in fires}) == len(fires)
    assert np.median([float(line[6]) for line in fires]) == pytest.approx(700, abs=60)
    rows = rows_of(tmp_path / "commands.jsonl")
    arrived = {int(line[1]) for line in fires}
    assert {row["sequence"] for row in rows if row["outcome"] == "fire"} <= arrived <= {row["sequence"] for row in rows}
    assert read_video(tmp_path / "tracks.mp4").frame_count > 10


def test_cutting_the_controller_blocks_no_frame_and_work_resumes(machine, controller):
    _, frames = machine
    controller.plugged, before = False, len(frames)
    wait_until(lambda: len(frames) > before + 25, "frames while the controller was away")
    controller.plugged = True
    wait_until(lambda: [line[0] for line in controller.lines].count("HELLO") > 1, "a new connection")
    controller.expect("FIRE")


@pytest.mark.parametrize("controller", ["socket"], indirect=True)
def test_each_failure_becomes_its_fault_and_then_clears(machine, camera, controller):
    detector, _ = machine
    for state, fault in [("frozen", "frozen"), ("silent", "camera"), ("off", "camera")]:
        camera.state = state
        controller.expect("FAULT", fault)
        camera.state = "on"
        controller.expect("OK")
    controller.sending_speed = False
    controller.expect("FAULT", "speed")
    controller.sending_speed = True
    controller.expect("OK")
    detector.running.clear()
    controller.expect("FAULT", "detector")
    detector.running.set()
    controller.expect("FIRE")


def fate(link, delay_s=0.1):
    """What becomes of a command that follows a healthy frame."""
    link.watchdog.frame_done(picture(0), time.perf_counter(), moving=False, contradicted=False)
    link.send(Decision(time.perf_counter(), 1, 0, "fire", Fix(0, 0, 700, 9, 25, 1, True), 3, delay_s))
    return wait_until(link.settled, "the command's fate")[0]


def test_a_controller_that_stops_reading_is_sent_no_more_commands(controller, rig):
    link = Link(controller.port, rig.at_speed(MM_PER_S), 0)
    wait_until(lambda: fate(link).outcome == "fire", "a command")
    wait_until(lambda: fate(link, delay_s=-0.001).outcome == "late", "a refusal of a command whose time has passed")
    controller.reading = False
    wait_until(lambda: fate(link).outcome == "fault-link", "the fault")
    assert fate(link).outcome == "fault-link"
    controller.reading = True
    wait_until(lambda: fate(link).outcome == "fire", "a command after the controller is back")
    link.close()


@pytest.mark.parametrize(("acknowledges", "outcome"), [(True, "unconfirmed"), (False, "fire")])
def test_a_command_that_the_wire_swallows_is_unconfirmed_if_an_ack_is_due(monkeypatch, rig, acknowledges, outcome):
    class Wire:
        """Cut just as the first command is written."""

        answers, cut = b"", False

        def write(self, line):
            self.cut |= line.startswith(b"FIRE")
            self.answers += b"" if self.cut else b"ACK %s\n" % line.split()[1]

        def read(self):
            answers, self.answers = self.answers, b""
            return answers

        discard = close = lambda self: None

    wire, rig = Wire(), replace(rig.at_speed(MM_PER_S), controller=replace(rig.controller, acknowledges=acknowledges))
    monkeypatch.setattr("cottoneye.machine.link.open_port", lambda name, baud: wire)
    with closing(Link("wire", rig, 0)) as link:
        command = wait_until(lambda: (sent := fate(link)).sequence and sent, "a command on the wire")
    assert command.outcome == outcome


def test_a_port_that_fails_in_its_own_way_is_named(monkeypatch, rig):
    def fail(*arguments, **options):
        raise Exception(5, "Input/output error")  # As termios.error, which is no OSError.

    monkeypatch.setattr("serial.serial_for_url", fail)
    with pytest.raises(InputError, match="cannot be opened"):
        Link("port", rig, 0)


def test_faults_show_within_250_ms():
    watchdog, images = Watchdog(live_speed=True), [np.full((8, 8, 3), level, np.uint8) for level in range(3)]
    watchdog.link_s = watchdog.speed_s = 100
    for frame_s, image in zip((0, 0.1, 0.2), (images[0], images[1], images[1]), strict=True):
        watchdog.frame_done(image, frame_s, moving=True, contradicted=False)
    assert [watchdog.fault(now_s) for now_s in (0.29, 0.1 + LIMIT_S + 0.01, 0.2 + 0.24)] == [None, "frozen", "camera"]
    watchdog.frame_done(images[2], 0.5, moving=True, contradicted=False)
    assert [watchdog.take_fault(0.5), watchdog.take_fault(0.5)] == ["frozen", None]
    watchdog.frame_done(images[2], 5, moving=False, contradicted=False)
    assert watchdog.fault(5) is None


def test_a_slow_reader_gets_the_newest_frame_and_close_ends_a_dead_stream(camera):
    with read_video(camera.url) as video:
        frames = iter(video)
        first = next(frames)
        time.sleep(1)
        assert next(frames).time - first.time > 0.5
        camera.state = "silent"
        threading.Timer(0.2, video.close).start()
        assert len(list(frames)) < 10


def test_a_source_or_port_that_is_not_there_is_named(rig, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="gives no picture"):
            next(iter(read_video(f"rtsp://{address}/")))
        for port in (f"socket://{address}", f"tcp://{address}", str(tmp_path / "no-such-port")):
            with pytest.raises(InputError, match="cannot be opened"):
                Link(port, rig, 0)


def test_a_recording_plays_to_standard_output_at_its_own_pace(tmp_path):
    with VideoWriter(tmp_path / "row.mp4", 30) as writer:
        for frame in range(20):
            writer.write(picture(frame / 30))
    rig = (EXAMPLES / "topper.toml").read_text(encoding="utf-8").replace("[1280, 720]", "[320, 180]")
    (tmp_path / "rig.toml").write_text(rig, encoding="utf-8")
    command = ["track", "row.mp4", "--model", ROW_MODEL, "--rig", "rig.toml", "--mm-per-s", "800", "--port", "-"]
    done = subprocess.run([sys.executable, "-m", "cottoneye", *command], cwd=tmp_path, capture_output=True, check=True)
    lines = [line.split() for line in done.stdout.splitlines()]
    assert (lines[0][0], lines[-1][3]) == (b"HELLO", b"ended")
    assert int(lines[-1][2]) >= 633
    assert b"is a recording" in done.stderr
