"""The wires to a controller. Each raises `OSError` when it fails."""

import os
import queue
import socket
import struct
import threading
import time
from contextlib import suppress
from functools import cache
from typing import Protocol

import serial

from cottoneye.machine.watchdog import LIMIT_S

STANDARD = "-"


class Port(Protocol):
    def read(self) -> bytes:
        """What has come, without waiting."""

    def write(self, line: bytes) -> None: ...

    def discard(self) -> None:
        """Keep what was written, but has not yet left, from ever leaving."""

    def close(self) -> None: ...


def open_port(name: str, baud: int) -> Port:
    """`name` is `STANDARD`, a serial port, or one of pyserial's URLs."""
    if name == STANDARD:
        return _Standard()
    return _Tcp(name, baud) if name.lower().startswith("socket://") else _Serial(name, baud)


class _Serial:
    def __init__(self, name: str, baud: int) -> None:
        try:
            self._port = serial.serial_for_url(name, baud, timeout=0, write_timeout=LIMIT_S, exclusive=True)
        except Exception as error:  # Such as ValueError, or termios.error from a port that is being plugged in.
            raise OSError(error) from error

    def read(self) -> bytes:
        return self._port.read(4096)

    def write(self, line: bytes) -> None:
        self._port.write(line)
        # A line that had to queue behind this one would arrive later than its delay allows for.
        time.sleep(10 * len(line) / self._port.baudrate)

    def discard(self) -> None:
        with suppress(Exception):  # An unplugged port raises termios.error, which Windows does not have.
            self._port.reset_output_buffer()

    def close(self) -> None:
        self._port.close()


class _Tcp(_Serial):
    def __init__(self, name: str, baud: int) -> None:
        super().__init__(name, baud)
        self._set(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a command may wait 40 ms for company.

    def write(self, line: bytes) -> None:
        self._port.write(line)

    def discard(self) -> None:
        # TCP delivers its backlog whenever the cable returns, unless the connection is reset.
        with suppress(OSError):
            self._set(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    def _set(self, level: int, option: int, value: int | bytes) -> None:
        if self._port.is_open:
            with socket.fromfd(self._port.fileno(), socket.AF_INET, socket.SOCK_STREAM) as twin:
                twin.setsockopt(level, option, value)


class _Standard:
    """Standard output and input, past Python's buffers, whose locks a blocked thread would hold at exit."""

    def read(self) -> bytes:
        chunks = _standard_input()
        return b"".join(chunks.get() for _ in range(chunks.qsize()))

    def write(self, line: bytes) -> None:
        os.write(1, line)

    def discard(self) -> None:
        pass

    def close(self) -> None:
        pass


@cache
def _standard_input() -> queue.Queue[bytes]:
    """Read by a thread, as Windows cannot poll it."""
    chunks: queue.Queue[bytes] = queue.Queue(maxsize=100)

    def keep_reading() -> None:
        with suppress(OSError):
            while chunk := os.read(0, 4096):
                chunks.put(chunk)

    threading.Thread(target=keep_reading, name="standard input", daemon=True).start()
    return chunks
