"""Merging speech recognisers, whose mistakes are unlike those of a crowd. Start at `merging`."""
