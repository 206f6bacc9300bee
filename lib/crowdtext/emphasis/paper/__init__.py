"""The method of Glocker and Wright (2020): a GRU over BERT's features, with a crowd layer."""
