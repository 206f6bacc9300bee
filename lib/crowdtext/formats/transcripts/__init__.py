"""What speech recognisers write, a file a format."""
