"""The real crowds that are not read English speech: where they are published, and how they are scored."""
