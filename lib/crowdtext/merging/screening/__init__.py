"""What is done to whole answers before they are aligned: blanks and excuses, repeats, and moved lines."""
