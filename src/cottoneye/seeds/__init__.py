"""Counting and measuring seeds, teaching grades, and the statistics, record and report of a lot."""
