"""The JSON of speech services and of the Whisper family, a file a maker. Start at `shapes`."""
