"""The method of Orzhenovskii (2021): a fine-tuned sequence model reads the answers in several orders."""
