"""Word errors, held-out splits and confidence intervals."""
