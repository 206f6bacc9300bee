"""Exports of marked spans, as one table of words."""
