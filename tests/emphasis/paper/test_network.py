import pytest
import torch

from crowdtext.emphasis.crowd_layer import CrowdLayer
from crowdtext.emphasis.paper.network import Architecture, Attention, EmphasisNetwork, majority_tags

SMALL = Architecture(gru_size=5, feed_forward_size=4)
pytestmark = pytest.mark.filterwarnings("ignore:A crowd layer that starts with noise")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("changes", [{"head": "majority"}, {"sigma": 0.7}, {"sigma": 0.7, "attention": True}])
def test_padding_affects_no_logit_loss_or_gradient(changes):
    network = EmphasisNetwork(SMALL.but(**changes), 6, annotators=3).double().eval()
    torch.nn.init.normal_(network.initial_state)
    sentences = [torch.randn(length, 6).double() for length in (2, 9, 1, 4)]
    tags = torch.randint(3, (16, 3))
    results = []
    for logits in (
        network(sentences),
        torch.cat([network([each]) for each in sentences]),
    ):
        results.append([logits, *torch.autograd.grad(network.loss(logits, tags), list(network.parameters()))])
    torch.testing.assert_close(*results)
    torch.testing.assert_close(network.logits(sentences), results[0][0])


def test_attention_is_equations_1_and_2():
    attention, f = Attention(3), torch.randn(4, 3)
    w, u, v = attention.word.weight, attention.mean.weight, attention.score.weight[0]
    alpha = torch.stack([v @ torch.tanh(w @ word + u @ f.mean(0)) for word in f]).softmax(0)
    torch.testing.assert_close(attention(f[None], torch.ones(1, 4, dtype=torch.bool))[0], f * alpha[:, None])


@pytest.mark.parametrize(
    ("acts_on", "shared"),
    [
        ("logits", lambda z: z),
        ("probabilities", lambda z: z.exp() / z.exp().sum()),
        ("log_probabilities", lambda z: z - z.exp().sum().log()),
    ],
)
def test_the_crowd_layer_multiplies_by_each_annotators_matrix(acts_on, shared):
    layer, logits = CrowdLayer(2, 3, sigma=1.0, acts_on=acts_on), torch.randn(4, 3)
    expected = torch.stack(
        [torch.stack([matrix @ shared(word) for matrix in layer.matrices]) for word in logits]
    )
    torch.testing.assert_close(layer(logits), expected)


def test_the_noise_has_the_asked_spread_and_can_be_shared():
    noise = CrowdLayer(2000, 3, sigma=0.77).matrices.detach() - torch.eye(3)
    assert (noise.mean().item(), noise.std().item()) == pytest.approx((0, 0.77), abs=0.02)
    first, second = CrowdLayer(2, 3, sigma=0.77, shared_noise=True).matrices
    assert torch.equal(first, second)
    assert not torch.equal(first, torch.eye(3))


def test_centred_noise_keeps_the_annotators_apart_around_the_identity():
    drawn, centred = (
        EmphasisNetwork(SMALL.but(sigma=0.77, centred_noise=each), 6, annotators=9).crowd_layer.matrices
        for each in (False, True)
    )
    torch.testing.assert_close(centred.mean(0), torch.eye(3))
    torch.testing.assert_close(centred.diff(dim=0), drawn.diff(dim=0))


def test_in_bfloat16_the_grus_state_stays_in_float32():
    network, types = EmphasisNetwork(SMALL, 6, annotators=3), []
    network.feed_forward.register_forward_pre_hook(lambda _, inputs: types.append(inputs[0].dtype))
    with torch.autocast("cpu", torch.bfloat16):
        network([torch.randn(4, 6), torch.randn(2, 6)])
    assert types == [torch.float32]


def test_at_the_identity_the_crowd_loss_is_that_of_soft_labels():
    logits, tags = torch.randn(2, 3), torch.tensor([[0, 0, 1, 2], [2, 2, 2, 2]])
    soft = torch.tensor([[0.5, 0.25, 0.25], [0, 0, 1]])
    expected = torch.nn.functional.cross_entropy(logits, soft, reduction="sum")
    torch.testing.assert_close(EmphasisNetwork(SMALL, 6, annotators=4).loss(logits, tags), expected)


def test_majority_tags():
    assert majority_tags(torch.tensor([[2, 2, 0, 1], [1, 1, 1, 0], [0, 0, 2, 2]])).tolist() == [2, 1, 0]


def test_the_default_network_has_the_papers_sizes():
    network = EmphasisNetwork(Architecture(), 768, annotators=9)
    gru = sum(2 * 3 * 250 * (inputs + 250 + 2) for inputs in (768, 500)) + 4 * 250
    feed_forward = 2 * (500 + 150 + 150) + 501 * 150 + 151 * 150
    assert sum(weights.numel() for weights in network.parameters()) == gru + feed_forward + 151 * 3 + 9 * 9
