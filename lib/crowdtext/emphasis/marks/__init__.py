"""From the scores of words to phrases that a designer can set in bold."""
