"""Text files: plain, with times or labels in them, or a line a word or an utterance."""
