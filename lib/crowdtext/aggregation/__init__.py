"""Merging transcriptions."""
