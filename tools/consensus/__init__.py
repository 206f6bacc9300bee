"""The figures of docs/consensus.md."""
