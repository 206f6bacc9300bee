"""Our method: a fine-tuned encoder that learns each word's share of the votes."""
