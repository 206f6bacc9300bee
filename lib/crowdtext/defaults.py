"""Defaults that the command line's help shares with the library, which it must not import."""

REVIEW_BELOW = 0.7
RECOGNISER = "openai/whisper-large-v3-turbo"
