"""The kinds of evidence for a word: the vote, English, the language models and the recording."""
