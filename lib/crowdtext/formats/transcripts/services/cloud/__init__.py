"""Speech services, a file each."""
