"""Every Python process of `make test` starts with this.

Dozens of them import torch and transformers. By default each spends a third of that time sweeping for
garbage, while it imports them and again as it exits.
"""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
