"""Text files, which may hold times, Kaldi's ids, speakers' labels or a printed page."""
