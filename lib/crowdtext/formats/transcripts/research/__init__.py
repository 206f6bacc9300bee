"""The formats of speech research: those of NIST, SegLST, and Rev's NLP."""
