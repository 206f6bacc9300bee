"""The recogniser. Start at `scoring.py`."""
