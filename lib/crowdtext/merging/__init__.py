"""The one pipeline for people and speech recognisers, whatever the method. Start at `pipeline`."""
