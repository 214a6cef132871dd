"""Scores of a detector against labels."""
