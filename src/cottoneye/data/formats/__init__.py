"""One file for each label format, and what their readers share."""

from typing import Literal

LabelFormat = Literal["yolo", "voc", "coco", "labelme"]
"""The formats that can be written."""
