"""Label Studio. `tasks` says who did what and whether it counts, for transcriptions and spans alike."""
