"""`Best`: language models rescore the uncertain spans of `Fast`'s hypothesis."""
