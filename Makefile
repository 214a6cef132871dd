PYTHON ?= python3
BIN := .venv/bin
QT_LIBRARIES := libegl1 libgl1 libglib2.0-0 libdbus-1-3 libxkbcommon0 libfontconfig1 fonts-dejavu-core

.PHONY: demo test lint bench

demo: .venv/.base
	$(BIN)/cottoneye demo

test: .venv/.full .venv/.qt
	$(BIN)/pytest -q

lint: .venv/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench DATA=path/to/set [BENCH="--peer-weights yolo11n.pt"]
bench: .venv/.full .venv-peers/.ready
	$(BIN)/python benchmarks/accuracy.py "$(or $(DATA),$(error name a labelled set: make bench DATA=FOLDER))" --speed $(BENCH)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# The pin holds for the tests alone, because this release has a small CPU build.
.venv/.full: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[train,app,heic,dev]" torch==2.13.0
	touch $@ .venv/.base

# A desktop has what Qt needs. A bare Debian or Ubuntu, as in CI, may not.
.venv/.qt: .venv/.full
	$(BIN)/python -c "from PySide6.QtWidgets import QApplication; QApplication(['', '-platform', 'offscreen'])" 2>/dev/null \
		|| (apt-get update -qq && apt-get install -y -qq $(QT_LIBRARIES)) \
		|| (echo "Qt lacks system libraries. Run: sudo apt-get install $(QT_LIBRARIES)" && false)
	touch $@

# Ultralytics is AGPL, so it never shares an environment with cottoneye.
.venv-peers/.ready:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet ultralytics openvino nncf onnx onnxslim onnxruntime lap
	touch $@
