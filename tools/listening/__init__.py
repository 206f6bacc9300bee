"""What language models and the recordings add to a merge of speech recognisers."""
