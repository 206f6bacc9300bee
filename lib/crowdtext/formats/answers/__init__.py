"""Exports of transcriptions, as one tidy table."""
