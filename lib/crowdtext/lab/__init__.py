"""What the notebooks share: data sets, parameters, intervals, plot style and provenance."""
