import pytest
import torch

from crowdtext import InputError
from crowdtext.runtime.models.devices import pick_device


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_chosen_at_run_time(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert pick_device().type == "cpu"
    monkeypatch.delenv("CROWDTEXT_DEVICE")
    assert pick_device().type == expected


def test_an_absent_device_is_an_error_not_a_fallback(monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DEVICE", "tpu")
    with pytest.raises(InputError, match="this machine has"):
        pick_device()
