"""Reading the barcodes and QR codes in a photo."""

import numpy as np


def read_barcodes(image: np.ndarray) -> list[str]:
    """Their texts, each once and on one line. OpenCV's reader lacks Code 128, which most labs print."""
    import zxingcpp

    texts = (" ".join(code.text.split()) for code in zxingcpp.read_barcodes(image))
    return list(dict.fromkeys(filter(None, texts)))
