"""Lots: the record, the verdict and the report."""
