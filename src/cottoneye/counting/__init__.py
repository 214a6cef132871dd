"""Measuring and numbering the objects that the finder outlined."""
