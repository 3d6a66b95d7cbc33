import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lowres_mt.networks.dropout import dropout
from lowres_mt.networks.loss import projected_cross_entropy
from lowres_mt.networks.shape import Shape
from lowres_mt.networks.transformer import Transformer
from lowres_mt.train.muon import Muon
from lowres_mt.train.packing import pack

ids = st.lists(st.integers(3, 29), min_size=1, max_size=60)


@pytest.mark.parametrize("pre_norm", [True, False])
@given(examples=st.lists(st.tuples(ids, ids), min_size=1, max_size=6))
def test_packed_sentences_do_not_see_each_other(pre_norm, examples):
    torch.manual_seed(0)
    network = Transformer(Shape(1, 1, 16, 16, 2, pre_norm), 30).eval()
    with torch.no_grad():
        alone = sum(network(*pack([example])) for example in examples)
        torch.testing.assert_close(network(*pack(examples)), alone, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_fused_loss_and_its_gradients_are_pytorchs(smoothing):
    torch.manual_seed(0)
    states, weight = torch.randn(700, 8, requires_grad=True), torch.randn(20, 8, requires_grad=True)
    labels = torch.randint(-1, 20, (700,))
    plain = torch.nn.functional.cross_entropy(
        states @ weight.T, labels, ignore_index=-1, reduction="sum", label_smoothing=smoothing
    )
    fused = projected_cross_entropy(states, weight, labels, smoothing)
    results = [(loss, *torch.autograd.grad(loss / 3, (states, weight))) for loss in (fused, plain)]
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


def test_dropout_has_its_rate_keeps_the_mean_and_varies():
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(100_000), 0.3) for _ in range(2))
    assert float((first == 0).float().mean()) == pytest.approx(0.3, abs=0.01)
    assert float(first.mean()) == pytest.approx(1, abs=0.02)
    assert float(((first == 0) & (second == 0)).float().mean()) == pytest.approx(0.09, abs=0.01)


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="needs torch 2.9")
@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_steps_as_pytorchs_does(shape):
    torch.manual_seed(0)
    ours = torch.randn(shape)
    theirs = ours.clone()
    optimisers = Muon([ours], 0.1, torch.float32), torch.optim.Muon([theirs], 0.1, adjust_lr_fn="match_rms_adamw")
    optimisers[0].param_groups[0]["lr"] = 0.1
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(ours, theirs, atol=0.005, rtol=0)
