"""Checking merged texts against their recordings. Start at `ear.py`."""
