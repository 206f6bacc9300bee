"""`Fast`: worker reliability, a confusion network, and the choice of each word. Start at `pipeline`."""
