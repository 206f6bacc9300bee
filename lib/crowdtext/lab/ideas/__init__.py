"""Try an idea of your own against the recorded runs. Only the names in `__all__` are public."""

from crowdtext.lab.ideas.comparison import Comparison
from crowdtext.lab.ideas.layers import compare_layer
from crowdtext.lab.ideas.mergers import compare_merger, load_benchmark

__all__ = ["Comparison", "compare_layer", "compare_merger", "load_benchmark"]
