"""`make test` starts the kernels of its second pass with this, so a notebook that trains again fails."""

from torch.optim.optimizer import register_optimizer_step_pre_hook


@register_optimizer_step_pre_hook
def _refuse(*_):
    raise AssertionError("Nothing has changed since the first pass, so nothing should train.")
