"""Benchmarks and publishing, which run from the root of a checkout. They are not in the wheel."""
