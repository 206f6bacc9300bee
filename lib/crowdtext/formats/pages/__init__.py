"""What OCR engines write, a file a format. Each gives a page's lines, in reading order."""
