"""The training that needs no labels' gradients: Boltzmann machines for the DBN, and the ELM's closed form."""

import time
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional

from rowcast.training.deep.descent import Rows, batches, scores

_RBM_RATE = 0.003
_PENALTIES = (1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3, 1, 3)
_SCORE_SIZE = 5  # Least squares gives scores near 0 and 1, and log-odds are several times as far apart.
_CHUNK_ROWS = 2048


def pretrain_belief(network: nn.Sequential, x: Tensor, steps: int, batch: int, deadline: float) -> None:
    """Train each hidden layer in turn, by one-step contrastive divergence, to model the layer below it.

    The first machine's visible units are Gaussian, as the inputs are measurements. The others' are binary.
    """
    hidden_layers = [(depth, layer) for depth, layer in enumerate(network) if isinstance(layer, nn.Linear)][:-1]
    for depth, layer in hidden_layers:
        below, gaussian = nn.Sequential(*list(network)[:depth]), depth == hidden_layers[0][0]
        usual = scores(below, x[:_CHUNK_ROWS]).mean(0)
        offsets = nn.Parameter(usual if gaussian else usual.logit(0.01))
        optimiser = torch.optim.Adam([layer.weight, layer.bias, offsets], _RBM_RATE, fused=True)
        for rows in islice(batches(len(x), batch), steps):
            if time.monotonic() > deadline:
                return
            with torch.no_grad():
                seen = below(x[rows])
                hidden = layer(seen).sigmoid()
                dreamt = torch.addmm(offsets, (torch.rand_like(hidden) < hidden).float(), layer.weight)
                dreamt = dreamt if gaussian else dreamt.sigmoid()
                echoed = layer(dreamt).sigmoid()
                layer.weight.grad = (echoed.T @ dreamt - hidden.T @ seen) / len(seen)
                layer.bias.grad, offsets.grad = (echoed - hidden).mean(0), (dreamt - seen).mean(0)
            optimiser.step()


def extreme_rows(network: nn.Sequential, seconds: float) -> int:
    """How many rows the closed form can take in so many seconds of one core."""
    hidden = network[1]
    assert isinstance(hidden, nn.Linear)
    return max(_CHUNK_ROWS, int(seconds / (3e-11 * hidden.out_features * (hidden.in_features + hidden.out_features))))


def solve_extreme(network: nn.Sequential, rows: Rows, validation: Rows | None, penalty: float = 0) -> float:
    """Set the output layer by ridge regression. Returns the penalty: as given, or the best on validation rows."""
    *body, output = network
    assert isinstance(output, nn.Linear)
    hidden, classes = nn.Sequential(*body), output.out_features
    first, count = rows.take(slice(_CHUNK_ROWS)), len(rows.y)
    centre = first.mean(scores(hidden, first.x))
    shares = torch.bincount(rows.y, rows.weights, classes)
    shares = shares / shares.sum()
    gram, moments = centre.new_zeros(len(centre), len(centre)), centre.new_zeros(len(centre), classes)
    for start in range(0, count, _CHUNK_ROWS):
        chunk = rows.take(slice(start, start + _CHUNK_ROWS))
        values = scores(hidden, chunk.x) - centre
        gram += chunk.weighted(values).T @ values / count
        moments += chunk.weighted(values).T @ (functional.one_hot(chunk.y, classes) - shares) / count

    def solved(penalty: float) -> Tensor:
        ridged = gram.double() + penalty * torch.eye(len(gram), device=gram.device)
        weights: Tensor = torch.linalg.solve(ridged, moments.double())
        return weights.float()

    if validation:
        values, wanted = scores(hidden, validation.x) - centre, functional.one_hot(validation.y, classes) - shares
        penalty = min(
            _PENALTIES, key=lambda one: float(validation.weighted((values @ solved(one) - wanted).square()).sum())
        )
    weights = solved(penalty)
    with torch.no_grad():
        output.weight.copy_(_SCORE_SIZE * weights.T)
        output.bias.copy_(_SCORE_SIZE * (shares - centre @ weights))
    return penalty
