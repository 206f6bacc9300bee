"""What the network for English speech reads, and the files to which it applies."""
