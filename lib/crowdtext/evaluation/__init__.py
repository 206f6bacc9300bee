"""Held-out splits and confidence intervals, for both tasks."""
