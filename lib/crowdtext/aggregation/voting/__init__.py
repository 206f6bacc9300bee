"""The parts of `Fast` and `Best`. Answers pass through `trust`, `lattice`, `features` and `network`."""
