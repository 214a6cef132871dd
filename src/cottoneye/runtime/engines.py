"""Opening a model file on OpenVINO or ONNX Runtime, and running its network."""

import base64
import os
import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cottoneye.core.card import Card
from cottoneye.core.errors import CottoneyeError, InputError
from cottoneye.core.files import StrPath, read_bytes

MAX_MODEL_MB = 500
ENGINES = ("openvino", "onnxruntime", "cuda")

_CORES = cv2.getNumberOfCPUs()  # Unlike os.cpu_count, this knows a container's limit.
WORKERS = min(_CORES, 8)
"""How many photos run side by side. With more, they would wait for Python's lock."""

_LARGE_MB = 10  # Such a model takes a second to compile, which a few calls do not repay.
_Shape = tuple[int, ...]


class _Thread(threading.local):
    is_worker = False
    """Whether this thread's calls take one worker's share of the cores, rather than all."""


this_thread = _Thread()


class _OpenVino:
    """Runs any input shape at once, and compiles for a shape that keeps coming, which saves a sixth of the time."""

    # Two threads deadlock if both make a process's first call, in which OpenVINO sets up its bridge to NumPy.
    _first_call: AbstractContextManager = threading.Lock()

    def __init__(self, content: bytes) -> None:
        import openvino

        self._core = openvino.Core()
        if "ONEDNN_MAX_CPU_ISA" in os.environ:  # OpenVINO would still choose bf16, and then fail for want of it.
            self._core.set_property("CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        self._model = self._core.read_model(content)
        found = self._model.get_rt_info(["framework"]).astype(dict) if self._model.has_rt_info(["framework"]) else {}
        self.metadata: Mapping[str, str] = {key: value.astype(str) for key, value in found.items()}
        self._compiled: dict[tuple[int, _Shape | None], tuple[Any, list[Any]]] = {}
        self._patience = 0.75 if len(content) < _LARGE_MB * 1e6 else 3
        self._uses: Counter[tuple[int, _Shape]] = Counter()
        self._lock = threading.Lock()

    def run(self, images: np.ndarray, workers: int) -> list[np.ndarray]:
        with self._lock:
            compiled, idle = self._compiled.get((workers, images.shape)) or self._compile(workers, images.shape)
            request = idle.pop() if idle else compiled.create_infer_request()
        with self._first_call:
            outputs = list(request.infer([images], share_inputs=True).to_tuple())
            _OpenVino._first_call = nullcontext()
        idle.append(request)
        return outputs

    def _compile(self, workers: int, shape: _Shape) -> tuple[Any, list[Any]]:
        """The compiled model to use, and its idle requests."""
        self._uses[workers, shape] += 1
        # Each further shape must earn its place with four times the uses, which bounds time and memory.
        earned = self._uses[workers, shape] >= self._patience * 4 ** max(
            sum(key[0] == workers for key in self._compiled), 1
        )
        return self._for(workers, shape if earned else None)

    def prepare(self) -> None:
        with self._lock:
            self._for(1, None)

    def _for(self, workers: int, shape: _Shape | None) -> tuple[Any, list[Any]]:
        if (key := (workers, shape)) not in self._compiled:
            model = self._model.clone()
            if shape:
                model.reshape(list(shape))
            shared = {"NUM_STREAMS": workers, "PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False}
            self._compiled[key] = self._core.compile_model(model, "CPU", shared if workers > 1 else {}), []
        return self._compiled[key]


class _OnnxRuntime:
    def __init__(self, content: bytes, provider: str) -> None:
        import onnxruntime

        if provider not in onnxruntime.get_available_providers():
            raise CottoneyeError("needs_cuda")

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Threads that spin between calls would take the cores from decoding and drawing.
        options.add_session_config_entry("session.force_spinning_stop", "1")

        @cache
        def session(workers: int) -> Any:
            # The workers share one pool of threads, and each also works in its own.
            options.intra_op_num_threads = _CORES - workers + 1 if workers > 1 else 0
            return onnxruntime.InferenceSession(content, options, providers=[provider])

        self._session, self._input, self._lock = session, session(1).get_inputs()[0].name, threading.Lock()
        self.metadata: Mapping[str, str] = session(1).get_modelmeta().custom_metadata_map

    def run(self, images: np.ndarray, workers: int) -> list[np.ndarray]:
        with self._lock:
            session = self._session(workers)
        return session.run(None, {self._input: images})


def engine_name(name: str | None) -> str:
    """One of `ENGINES`: by default the COTTONEYE_ENGINE environment variable, or else OpenVINO, which x86-64 has."""
    name = name or os.environ.get("COTTONEYE_ENGINE") or ENGINES[find_spec("openvino") is None]
    if name not in ENGINES:
        raise InputError("unknown_engine", name=name, engines=", ".join(ENGINES))
    return name


class Engine:
    """A model file, ready to run from any number of threads. `content` is for a model that lies within that file."""

    def __init__(self, path: StrPath, name: str | None = None, content: bytes | None = None) -> None:
        self.path, self.name = Path(path), engine_name(name)
        self.content = self._content() if content is None else content
        self._backend = self._open(self.content)
        self.metadata = self._backend.metadata
        self.card = Card.from_metadata(self.metadata, self.path)

    def run(self, images: np.ndarray) -> list[np.ndarray]:
        """The network's outputs for RGB uint8 images, N × height × width × 3."""
        return self._backend.run(np.ascontiguousarray(images), WORKERS if this_thread.is_worker else 1)

    def prepare(self) -> None:
        """Start compiling on another thread, so that the first call need not wait so long."""
        if isinstance(self._backend, _OpenVino):
            threading.Thread(target=self._backend.prepare).start()

    def held(self, name: str) -> bytes | None:
        """A part that the model's file holds beside its network."""
        try:
            return base64.b64decode(self.metadata[name], validate=True) if name in self.metadata else None
        except ValueError as error:
            raise InputError("model_part_damaged", self.path) from error

    def _content(self) -> bytes:
        if self.path.is_dir():
            raise InputError("model_is_a_folder", self.path, file=self.path / "model.onnx")
        if self.path.suffix.lower() in (".pt", ".pth", ".ckpt"):
            raise InputError("checkpoint", self.path)
        return read_bytes(self.path, MAX_MODEL_MB)

    def _open(self, content: bytes) -> _OpenVino | _OnnxRuntime:
        try:
            if self.name == "openvino":
                return _OpenVino(content)
            return _OnnxRuntime(content, "CUDAExecutionProvider" if self.name == "cuda" else "CPUExecutionProvider")
        except ImportError as error:
            raise CottoneyeError("engine_not_loaded", name=self.name, reason=error) from error
        except CottoneyeError:
            raise
        except Exception as error:  # Neither library has a narrower base class for a file that it cannot parse.
            raise InputError("not_a_model", self.path) from error
