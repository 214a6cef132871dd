PYTHON ?= python3
BIN := .venv/bin
QT_LIBRARIES := libegl1 libgl1 libglib2.0-0 libdbus-1-3 libxkbcommon0 libfontconfig1 fonts-dejavu-core

.PHONY: demo test lint accept test-oldest bench

demo: .venv/.base
	$(BIN)/cottoneye demo

test: .venv/.full .venv/.qt
	$(BIN)/pytest -q

lint: .venv/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy tests/user_script.py
	$(BIN)/lint-imports

accept: .venv/.full
	$(BIN)/python benchmarks/accept.py "$(or $(DATA),$(error name the folder of real sets: make accept DATA=FOLDER))"

test-oldest: .venv/.qt
	$(PYTHON) -m venv .venv-oldest
	$(PYTHON) tools/lower_bounds.py > .venv-oldest/constraints.txt
	.venv-oldest/bin/python -m pip install --quiet --constraint .venv-oldest/constraints.txt --editable ".[train,app,heic,dev]"
	.venv-oldest/bin/pytest -q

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
