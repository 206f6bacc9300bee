"""What every method needs to run: the cache, files, progress, other cores and other machines."""
