"""When each word of a merged text was said, and by whom. Start at words.py."""
