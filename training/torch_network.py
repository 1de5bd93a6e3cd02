"""The network of `somnicta.sleep.pretrained.network` in PyTorch, for batches of examples."""

import numpy as np
import torch
from examples import STRETCH
from torch import Tensor, nn
from torch.nn import functional

from somnicta.core.stages import STAGES
from somnicta.sleep.pretrained.measures import MEASURES
from somnicta.sleep.pretrained.network import (
    FEW_ROWS,
    LIMIT,
    PRIOR_ROWS,
    Dense,
    Network,
    Perceptron,
)

_WIDTH = 40
_DILATIONS = (1, 2, 4, 8, 16)
_BASELINES = len(STAGES) + 1


class TorchNetwork(nn.Module):
    """A network that can be trained, and then exported to NumPy."""

    def __init__(self, *, causal: bool) -> None:
        super().__init__()
        self.causal = causal
        self.lags = tuple(
            (2 * step, step, 0) if causal else (step, 0, -step) for step in _DILATIONS
        )
        self.encoder = _perceptron(len(MEASURES), _WIDTH)
        self.guess = nn.Linear(_WIDTH, len(STAGES))
        self.merger = _perceptron(_WIDTH + _BASELINES * (len(MEASURES) + 1), 2 * _WIDTH)
        self.blocks = nn.ModuleList(_perceptron(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)
        self.output = nn.Linear(_WIDTH, len(STAGES))

    def forward(self, shapes: Tensor, positions: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The final log odds and the first guess, for each row of each example's stretch."""
        described = self.encoder(shapes.clamp(-LIMIT, LIMIT)).relu()
        guess = self.guess(described)
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            shares = functional.pad(guess.float().softmax(-1), (0, 1), value=1.0)
            compared = self._against_baselines(positions, shares * weights[..., None])
        state = self.merger(torch.cat([described[:, :STRETCH], compared.to(described.dtype)], -1))
        filled = weights[:, :STRETCH, None].to(state.dtype)
        for block, lags in zip(self.blocks, self.lags, strict=True):
            padded = functional.pad(_normalised(state) * filled, (0, 0, lags[0], -lags[-1]))
            taps = [padded.narrow(1, lags[0] - lag, STRETCH) for lag in lags]
            state = state + block(torch.cat(taps, -1))
        return self.output(_normalised(state)).float(), guess[:, :STRETCH].float()

    def export(self) -> Network:
        """The same network for NumPy, its weights in half precision."""
        encoder, merger, *blocks = (
            Perceptron(_dense(layers[0]), _dense(layers[-1]))
            for layers in (self.encoder, self.merger, *self.blocks)
        )
        return Network(
            encoder, _dense(self.guess), merger, tuple(blocks), self.lags, _dense(self.output)
        )

    def _against_baselines(self, positions: Tensor, weights: Tensor) -> Tensor:
        # All rows at once make up the baseline, but for those of a causal stretch.
        whole = slice(STRETCH if self.causal else 0, None)
        counts = weights[:, whole].sum(1, keepdim=True)
        sums = (weights[:, whole].mT @ positions[:, whole])[:, None]
        own = positions[:, :STRETCH, None]
        if self.causal:
            counts = counts + weights[:, :STRETCH].cumsum(1)
            sums = sums + (weights[:, :STRETCH, :, None] * own).cumsum(1)
        shrinkage = counts / (counts + PRIOR_ROWS)
        differences = own * shrinkage[..., None] - sums / (counts + PRIOR_ROWS)[..., None]
        stages, total = counts[..., :-1] + 0.5, counts[..., -1:]
        shares = stages / stages.sum(-1, keepdim=True)
        mix = torch.cat([shares.log() + 2, total / (total + FEW_ROWS)], -1).expand(-1, STRETCH, -1)
        return torch.cat([differences.clamp_(-LIMIT, LIMIT).flatten(2), mix], -1)


def _perceptron(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, _WIDTH))


def _normalised(state: Tensor) -> Tensor:
    return functional.layer_norm(state, (_WIDTH,))


def _dense(layer: nn.Linear) -> Dense:
    weights, bias = (part.detach().numpy() for part in (layer.weight.T, layer.bias))
    return Dense(np.ascontiguousarray(weights, dtype=np.float16), bias.astype(np.float16))
