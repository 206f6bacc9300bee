"""What each attempt of test_resuming.py would otherwise do for itself, done once before they fork."""

from importlib import import_module

from crowdtext.runtime.cache import code_behind, current_commit

for name in ("aggregation.bart.fine_tuning", "merging.training.adapter", "emphasis.tuned.tuning"):
    import_module(f"crowdtext.{name}")
for name in ("bart", "bert", "llama"):
    import_module(f"transformers.models.{name}.modeling_{name}")
code_behind()
current_commit()
