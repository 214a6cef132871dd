"""Labelled photo sets: reading, auditing, splitting and converting them."""
