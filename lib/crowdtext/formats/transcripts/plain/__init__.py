"""Text files: plain, with times or labels in them, or Kaldi's."""
