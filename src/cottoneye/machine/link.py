"""The line protocol to a controller (docs/rig.md), on a thread of its own so that the frames never wait for it."""

import logging
import math
import operator
import queue
import re
import threading
import time
from collections import deque
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from cottoneye.core.errors import InputError
from cottoneye.machine.ports import STANDARD, open_port
from cottoneye.machine.rig import MAX_MM_PER_S, Rig
from cottoneye.machine.scheduler import FIRE, Decision
from cottoneye.machine.watchdog import ADVICE, LIMIT_S, Watchdog
from cottoneye.messages import Message

PROTOCOL_VERSION = 1
HEARTBEAT_S = 0.05
_POLL_S = 0.004
_RECONNECT_S = 0.2
_STALLING_S = 0.1  # Behind a line that has waited this long for its ACK, a command would arrive late.
_SPEED_OR_ACK = re.compile(rb"(SPEED +([-+]?\d+(?:\.\d*)?)|ACK +(\d{1,18}))(?: *\*([0-9A-Fa-f]{2}))?")

log = logging.getLogger(__name__)
Item = TypeVar("Item")


def checksum(text: bytes) -> int:
    return reduce(operator.xor, text, 0)


class Link:
    """Sends commands and heartbeats, and hears speeds. The times that go in and out count from `origin_s`."""

    def __init__(self, name: str, rig: Rig, origin_s: float) -> None:
        self.watchdog = Watchdog(live_speed=rig.speed.mm_per_s == "live")
        self._name, self._rig, self._origin_s = name, rig, origin_s
        self._needs_acks = rig.controller.acknowledges and name != STANDARD
        try:
            self._port = open_port(name, rig.controller.baud)
        except OSError as error:
            raise InputError("port_not_opened", name, reason=error) from error
        self._commands: queue.SimpleQueue[Decision] = queue.SimpleQueue()
        self._settled: queue.SimpleQueue[Decision] = queue.SimpleQueue()
        self._speeds: deque[tuple[float, float]] = deque(maxlen=1000)
        self._unanswered: deque[tuple[int, float]] = deque(maxlen=1000)
        self._unconfirmed: dict[int, Decision] = {}
        self._sequence = 0
        self._heard = b""
        self._complained = self._down = False
        self._reported: set[str] = set()
        self._starting_until_s = time.perf_counter() + 1  # Every run begins in a fault, which is no news.
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._thread.start()

    def send(self, command: Decision) -> None:
        """Queue a command. What became of it comes back through `settled`."""
        self._commands.put(command)

    def settled(self) -> list[Decision]:
        """The commands that were acknowledged (or just sent, where no ACK is due) or given up since the last call."""
        return _drain(self._settled)

    def speeds(self) -> list[tuple[float, float]]:
        """The time and value of each speed heard since the last call."""
        return [self._speeds.popleft() for _ in range(len(self._speeds))]

    def close(self) -> None:
        self._closed.set()
        self._thread.join(LIMIT_S)
        self._give_up("ended")

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self._serve()
            except OSError:
                if not self._down:
                    log.warning(Message("controller_lost", name=self._name))
                self._down = True
                self._lose_touch()
                self._port.close()
                self._reconnect()
        self._port.close()

    def _lose_touch(self) -> None:
        self.watchdog.link_s = -math.inf
        self._give_up("fault-link")
        self._port.discard()

    def _reconnect(self) -> None:
        while not self._closed.wait(_RECONNECT_S):
            try:
                self._port = open_port(self._name, self._rig.controller.baud)
            except OSError:
                continue
            self._give_up("fault-link")
            return

    def _serve(self) -> None:
        self._unanswered.clear()
        self._heard = b""
        self._write("HELLO", PROTOCOL_VERSION)
        self._down = False
        told, told_s = None, -math.inf
        while not (self._closed.is_set() and self._commands.empty()):
            try:
                command = self._commands.get(timeout=_POLL_S)
            except queue.Empty:
                command = None
            try:
                self._listen()
                now_s = time.perf_counter()
                fault = self.watchdog.fault(now_s)
                if fault != told or now_s - told_s >= HEARTBEAT_S:
                    self._write("FAULT", fault) if fault else self._write("OK")
                    told, told_s = fault, now_s
            except OSError:
                self._settle(command, "fault-link")
                raise
            if fault:
                self._settle(command, f"fault-{fault}")
            elif command:
                self._fire(command)
            self._report(fault, now_s)
        self._write("FAULT", "ended")

    def _report(self, fault: str | None, now_s: float) -> None:
        if not fault:
            if self._reported:
                log.warning(Message("fault_cleared"))
            self._starting_until_s, self._reported = now_s, set()
        elif fault not in self._reported and now_s >= self._starting_until_s:
            log.warning(Message("machine_fault", advice=ADVICE[fault]))
            self._reported.add(fault)

    def _fire(self, command: Decision) -> None:
        assert command.fix and command.delay_s is not None
        sent_s = time.perf_counter() - self._origin_s
        delay_s = command.time_s + command.delay_s - sent_s
        if delay_s < 0:
            self._settle(command, "late")
            return
        if self._unanswered and self._origin_s + sent_s - self._unanswered[0][1] > _STALLING_S:
            self._settle(command, "fault-link")
            return
        fix, sequence = command.fix, self._sequence + 1
        # Noted first, as a write that fails may still have carried the line.
        self._unconfirmed[sequence] = replace(command, time_s=sent_s, delay_s=delay_s, sequence=sequence)
        figures = (f"{value:.1f}" for value in (fix.across_mm, fix.height_mm, fix.height_error_mm))
        self._write("FIRE", f"{1000 * delay_s:.1f}", command.lane, *figures, command.track, command.class_id)
        if not self._needs_acks:
            self._settle(self._unconfirmed.pop(sequence, None), FIRE)

    def _settle(self, command: Decision | None, outcome: str) -> None:
        if command:
            self._settled.put(replace(command, outcome=outcome))

    def _give_up(self, outcome: str) -> None:
        for sequence in list(self._unconfirmed):
            self._settle(self._unconfirmed.pop(sequence, None), "unconfirmed")
        for command in _drain(self._commands):
            self._settle(command, outcome)

    def _write(self, kind: str, *fields: object) -> None:
        now_s = time.perf_counter()
        self._sequence += 1
        text = " ".join(map(str, (kind, self._sequence, round(1000 * (now_s - self._origin_s)), *fields))).encode()
        self._port.write(b"%s *%02X\n" % (text, checksum(text)))
        if self._needs_acks:
            self._unanswered.append((self._sequence, now_s))
        else:
            self.watchdog.link_s = now_s

    def _listen(self) -> None:
        if self._name == STANDARD and self._rig.speed.mm_per_s != "live":
            return  # Reading the terminal would suspend a job that runs in the background.
        *lines, rest = re.split(rb"[\r\n]", self._heard + self._port.read())
        self._heard, now_s = rest[-256:], time.perf_counter()
        for line in filter(None, map(bytes.strip, lines)):
            found = _SPEED_OR_ACK.fullmatch(line)
            garbled = found and found[4] and int(found[4], 16) != checksum(found[1])
            if not found or garbled or abs(float(found[2] or 0)) > MAX_MM_PER_S:
                if not self._complained:
                    log.warning(Message("line_ignored", name=self._name, row=line[:60]))
                self._complained = True
            elif found[3]:
                while self._unanswered and self._unanswered[0][0] <= int(found[3]) <= self._sequence:
                    sequence, self.watchdog.link_s = self._unanswered.popleft()
                    self._settle(self._unconfirmed.pop(sequence, None), FIRE)
            elif self._rig.speed.mm_per_s == "live":
                self._speeds.append((now_s - self._origin_s, float(found[2])))
                self.watchdog.speed_s = now_s
        if self._unanswered and self._unanswered[0][1] < now_s - LIMIT_S and self.watchdog.link_s > -math.inf:
            self._lose_touch()


def _drain(items: queue.SimpleQueue[Item]) -> list[Item]:
    drained = []
    try:
        while True:
            drained.append(items.get_nowait())
    except queue.Empty:
        return drained
