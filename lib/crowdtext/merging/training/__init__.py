"""What makes the weights of `Fast` and `Best`. Merging never imports it."""
