"""`make test` starts the kernels of its second pass with this, so a notebook that trains again fails."""

import os
from pathlib import Path

from torch.optim.optimizer import register_optimizer_step_pre_hook


@register_optimizer_step_pre_hook
def _refuse(*_):
    raise AssertionError("Nothing has changed since the first pass, so nothing should train.")


# IPython only logs a start-up file that fails, so make looks for this.
Path(os.environ["CROWDTEXT_RUNS"], "training was forbidden").touch()
