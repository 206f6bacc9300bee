"""The consensus of marked spans. Start at consensus.py."""
