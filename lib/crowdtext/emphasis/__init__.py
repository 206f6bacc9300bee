"""Word emphasis."""
