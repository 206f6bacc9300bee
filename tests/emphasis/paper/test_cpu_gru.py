import pytest
import torch
from torch.nn.utils.rnn import pack_sequence

from crowdtext.emphasis.paper.cpu_gru import run_gru


@pytest.mark.parametrize("lengths", [[1], [4], [3, 3], [7, 4, 4, 2, 1, 1]])
@pytest.mark.parametrize("training", [True, False])
def test_states_and_gradients_are_those_of_torchs_gru(lengths, training):
    torch.manual_seed(0)
    gru = torch.nn.GRU(5, 3, 2, dropout=0.3, bidirectional=True).double().train(training)
    sentences = [torch.randn(length, 5, dtype=torch.float64, requires_grad=True) for length in lengths]
    start = torch.randn(4, 1, 3, dtype=torch.float64, requires_grad=True)
    target = torch.randn(sum(lengths), 6)

    def outcome(run):
        torch.manual_seed(1)
        states = run(pack_sequence(sentences))
        return states, *torch.autograd.grad((states * target).sum(), [start, *sentences, *gru.parameters()])

    torch.testing.assert_close(
        outcome(lambda packed: run_gru(gru, packed.data, packed.batch_sizes, start)),
        outcome(lambda packed: gru(packed, start.expand(-1, len(lengths), -1))[0].data),
    )
