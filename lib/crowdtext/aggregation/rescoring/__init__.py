"""`Best`: a language model rescores the uncertain spans of `Fast`'s hypothesis."""
