"""Seeded drawings of trays, rows and belts, with known truth."""
