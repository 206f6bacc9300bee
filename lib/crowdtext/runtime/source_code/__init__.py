"""Which code is behind a cached step. Start at `fingerprints`."""
