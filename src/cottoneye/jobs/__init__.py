"""Whole jobs, as the commands and the window call them."""
