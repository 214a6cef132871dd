"""Learning a detector from boxes, and exporting it."""

from cottoneye.core.errors import require_extra

require_extra("train", "torch")
