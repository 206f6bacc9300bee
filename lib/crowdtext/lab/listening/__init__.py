"""What notebook 12 needs: real recordings, and trials on them."""
