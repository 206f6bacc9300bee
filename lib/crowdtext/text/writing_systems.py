"""What both tasks need to know about scripts."""

# A character class for the `regex` package. These scripts have no spaces, so each character counts as a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
