"""The speed, latency and memory of `track`, on a drawn row with the example topper.

python benchmarks/track_speed.py rate       720p file to commands, beside Ultralytics
python benchmarks/track_speed.py latency    frame to command, and failure to fault, at a loopback controller
python benchmarks/track_speed.py memory     100,000 small frames, with the video drawn (Linux)
"""

import argparse
import itertools
import json
import socket
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import peers
from timing import COTTONEYE, run_process

from cottoneye import Detector, read_video, track
from cottoneye.machine.rig import EXAMPLES, load_rig
from cottoneye.media.recording import VideoWriter
from cottoneye.media.video import Frame, LiveVideo, VideoFile
from cottoneye.models import ROW_MODEL
from cottoneye.simulate.row import draw_row
from cottoneye.simulate.scene import PinholeCamera

RIG_PATH, MM_PER_S, FPS = EXAMPLES / "topper.toml", 833, 30


def film(path, frames, camera):
    scene = draw_row(frames // 5, seed=7, camera=camera)
    with VideoWriter(path, FPS) as writer:
        for number in range(frames):
            writer.write(scene.picture((number * MM_PER_S / FPS, 0, 0), MM_PER_S))
    return path


def rate(work):
    video, detector = film(work / "row.mp4", 600, PinholeCamera()), Detector(ROW_MODEL)
    rates = {}
    for draw in (False, True):
        start = time.perf_counter()
        result = track(video, detector, rig=RIG_PATH, mm_per_s=MM_PER_S, out=work / "out", overwrite=True, draw=draw)
        rates[draw] = result.frames / (time.perf_counter() - start)
        print(f"{'with' if draw else 'without'} the drawn video: {rates[draw]:.0f} frames/s, {result.outcomes}")
    options = ["--rig", RIG_PATH, "--mm-per-s", MM_PER_S, "--no-draw", "--out", work / "fresh", "--json"]
    seconds, peak_mb, output = run_process([COTTONEYE, "track", video, "--model", ROW_MODEL, *options])
    print(f"as a fresh process: {json.loads(output)['frames'] / seconds:.0f} frames/s, {peak_mb:.0f} MB")
    for name in peers.NAMES:
        theirs = peers.ask("track_per_s", model=peers.exported(name, "openvino"), video=video)
        print(f"Ultralytics {name} on OpenVINO: {theirs:.0f} frames/s; cottoneye is {rates[False] / theirs:.1f}× that")


class Playback(LiveVideo):
    """A file as a camera, which fails in each way near its end."""

    def __init__(self, path):
        super().__init__(str(path))
        self.failure, self.failed_s, self.arrival_s = None, {}, 0.0

    def __iter__(self):
        failures = {900: "frozen", 930: "camera", 960: "speed", 990: "detector"}
        self.origin_s, image = time.perf_counter(), None
        for frame in read_video(self.name):
            number = round(frame.time * FPS)
            time.sleep(max(self.origin_s + frame.time - time.perf_counter(), 0))
            self.failure = failures.get(number - number % 30) if number % 30 < 12 else None
            # A failure is counted from the last frame that was good.
            self.failed_s.setdefault(self.failure, self.arrival_s)
            image = image if self.failure == "frozen" else frame.image
            if self.failure != "camera":
                self.arrival_s = self.origin_s + frame.time
                yield Frame(image, frame.time)


def latency(work):
    video, frames_ms, commands_ms, faults_ms = Playback(film(work / "row.mp4", 1020, PinholeCamera())), [], [], {}

    class Stalling(Detector):
        def for_video(self):
            find = super().for_video()
            return lambda image: (time.sleep(0.4 * (video.failure == "detector")), find(image))[1]

    def control(server):
        with server.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for kind, sequence, _, *rest in map(str.split, connection.makefile()):
                if kind == "FIRE" and len(video.failed_s) == 1:
                    commands_ms.append(1000 * (time.perf_counter() - video.arrival_s))
                elif kind == "FAULT" and rest[0] in video.failed_s:
                    faults_ms.setdefault(rest[0], round(1000 * (time.perf_counter() - video.failed_s[rest[0]])))
                elif rest[0] == "ended":
                    return
                connection.sendall(f"ACK {sequence}\n{f'SPEED {MM_PER_S}' * (video.failure != 'speed')}\n".encode())

    def note(stage, done, total):
        if FPS < done < 900:
            frames_ms.append(1000 * (time.perf_counter() - video.arrival_s))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=control, args=(server,), daemon=True).start()
        port = f"socket://127.0.0.1:{server.getsockname()[1]}"
        track(video, Stalling(ROW_MODEL), rig=RIG_PATH, port=port, out=work / "out", progress=note)
    for name, times in (("frames, to their decisions", frames_ms), ("commands, to the controller", commands_ms)):
        print(
            f"{len(times)} {name}: median {np.median(times):.1f} ms, 99th percentile {np.percentile(times, 99):.1f} ms"
        )
    print(f"ms from failure to fault: {faults_ms}")


class Looped(VideoFile):
    def __iter__(self):
        for lap in itertools.count():
            self.seek(0)
            for frame in super().__iter__():
                if lap * self.frame_count + round(frame.time * FPS) == 100_000:
                    return
                yield Frame(frame.image, lap * self.duration_s + frame.time)


def memory(work):
    rig = load_rig(RIG_PATH).at_speed(MM_PER_S)
    rig = replace(rig, camera=replace(rig.camera, frame_px=[256, 96], focal_px=450))
    video = Looped(film(work / "row.mp4", 1000, PinholeCamera((256, 96), 450)))

    def note(stage, done, total):
        if done in (1000, 10_000, 50_000, 100_000):
            print(f"{done:,} frames: {int(Path('/proc/self/statm').read_text().split()[1]) * 4096 / 1e6:.1f} MB")

    print(*track(video, ROW_MODEL, rig=rig, scale=2, out=work / "out", progress=note).summary[:2], sep="\n")


if __name__ == "__main__":
    topics = {"rate": rate, "latency": latency, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("topic", choices=topics)
    with tempfile.TemporaryDirectory() as folder:
        topics[parser.parse_args().topic](Path(folder))
