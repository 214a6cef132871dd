"""The bundled models. CREDITS.md says what each learned from."""

from pathlib import Path

FINDER_MODEL, COTTON_MODEL, ROW_MODEL = (
    Path(__file__).with_name(name) for name in ("finder.onnx", "drawn-cotton.onnx", "drawn-row.onnx")
)
FIRST_LOOK_WEIGHTS = Path(__file__).with_name("efficientnet-b0.safetensors")
