"""The scorer for workers who err letter by letter, as OCR engines do. Start at reading.py."""
