"""What comes back from a review: corrected texts, and workers to leave out."""
