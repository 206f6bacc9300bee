"""The containers that annotation tools export: tables, JSON and archives. Each task gives them meaning."""
