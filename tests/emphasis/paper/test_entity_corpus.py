import pandas as pd
import pytest
import torch

from crowdtext.emphasis.paper.entity_corpus import EntityCorpus
from crowdtext.emphasis.paper.network import Architecture, EmphasisNetwork, majority_tags

WORDS = pd.DataFrame({"sentence": 0, "tag": ["B-PER", "O"]}, index=[5, 7])
WORKERS = pd.DataFrame({"a": ["O", "B-PER", "O"], "b": ["O", "O", None], "c": ["O", None, None]}, [1, 5, 7])
LABELS = EntityCorpus(WORDS, None).tagged_by(WORKERS).labels()


def test_a_missing_tag_has_no_vote_and_a_tie_goes_to_the_entity():
    assert LABELS.tolist() == [[6, 8, -1], [8, -1, -1]]
    assert majority_tags(torch.tensor(LABELS), classes=9).tolist() == [6, 8]


@pytest.mark.parametrize(("head", "learns"), [("soft", False), ("crowd", True)])
def test_each_given_tag_counts_alike_and_only_the_crowd_head_learns_its_matrices(head, learns):
    network = EmphasisNetwork(Architecture(head=head, gru_size=2), 4, 3, tags=EntityCorpus.tags)
    logits = torch.randn(2, 9)
    surprise = -logits.log_softmax(-1)
    expected = (surprise[0, 6] + surprise[0, 8] + surprise[1, 8]) / 1.5
    torch.testing.assert_close(network.loss(logits, torch.tensor(LABELS)), expected)
    assert network.crowd_layer.matrices.requires_grad is learns
