import numpy as np
import pandas as pd
import pytest
import torch

from crowdtext.emphasis.tuned.distilling import joined, mean_adapter


def adapter(seed, rank=2):
    draw = torch.Generator().manual_seed(seed)
    shapes = {"layer.lora_A.weight": (rank, 7), "layer.lora_B.weight": (5, rank), "head.bias": (3,)}
    return {name: torch.randn(shape, generator=draw).half() for name, shape in shapes.items()}


def change(weights):
    return (weights["layer.lora_B.weight"].double() @ weights["layer.lora_A.weight"].double()).numpy()


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_mean_adapter_is_the_nearest_of_its_rank_to_the_mean_change(count):
    adapters = list(map(adapter, range(count)))
    left, sizes, right = np.linalg.svd(np.mean(list(map(change, adapters)), axis=0))
    mean = mean_adapter(adapters)
    assert change(mean) == pytest.approx(left[:, :2] * sizes[:2] @ right[:2], abs=0.01)
    biases = np.mean([each["head.bias"].tolist() for each in adapters], axis=0)
    assert mean["head.bias"].tolist() == pytest.approx(biases, abs=0.002)
    assert [(each.shape, each.dtype) for each in mean.values()] == [
        (each.shape, each.dtype) for each in adapters[0].values()
    ]


def test_joined_tables_keep_their_sentences_apart_and_their_words_in_order():
    table = pd.DataFrame({"sentence": [0, 0, 1], "word": ["go", "on", "now"]})
    words = joined({"second": table, "first": table.assign(word=table["word"].str.upper())})
    assert words.groupby("sentence")["word"].agg(" ".join).tolist() == ["GO ON", "NOW", "go on", "now"]
