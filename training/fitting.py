"""Fitting the scalp model's networks to labelled nights."""

from functools import partial

import numpy as np
import torch
from examples import STRETCH, draw_example
from nights import Night
from torch.nn.functional import cross_entropy
from torch.optim.lr_scheduler import LambdaLR
from torch_network import TorchNetwork

from somnicta.core.arrays import Floats
from somnicta.core.stages import STAGES
from somnicta.sleep.emission import UNLABELLED
from somnicta.sleep.model import Model
from somnicta.sleep.pretrained import assemble
from somnicta.sleep.pretrained.ensemble import Networks
from somnicta.sleep.pretrained.measures import MEASURES, POWERS
from somnicta.sleep.pretrained.network import Network
from somnicta.sleep.projection import Affine

OFFLINE, CAUSAL, STEPS = 5, 3, 1200
"""The networks of each kind in the shipped model, and the training steps of each."""

_BATCH = 26
_WARM_UP = 0.05  # Share of the steps.
_WARP = 0.3
_GUESS_WEIGHT = 0.3  # Of the first guess in the loss.
_RIDGE = 0.01  # Keeps whitening from magnifying what is only rounding.


def fit_scalp_model(
    nights: list[Night],
    *,
    offline: int = OFFLINE,
    causal: int = CAUSAL,
    steps: int = STEPS,
    seed: int = 0,
) -> Model:
    """Train so many networks of each kind. The seed fixes the result on one kind of processor."""
    torch.set_num_threads(1)  # Sums would otherwise depend on the number of cores.
    maps = _input_maps(nights)
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    networks = [
        _fit_network(TorchNetwork(causal=index >= offline), nights, maps, steps, random)
        for index in range(offline + causal)
    ]
    return assemble(Networks(*maps, tuple(networks[:offline]), tuple(networks[offline:])))


def _input_maps(nights: list[Night]) -> tuple[Affine, Affine]:
    """The maps to whitened shapes, and to whitened positions within a recording."""
    rows = [night.measures[night.usable] for night in nights]
    level = np.isin(MEASURES, ("cD4", "cD3", "cD2")) / 3
    without_level = Affine.linear(
        np.eye(len(MEASURES)) - np.outer(level, np.isin(MEASURES, POWERS))
    )
    shape = without_level.then(_whitening(without_level(np.vstack(rows))))
    return shape, _whitening(np.vstack([own - own.mean(axis=0) for own in rows]))


def _whitening(rows: Floats) -> Affine:
    variances, axes = np.linalg.eigh(np.cov(rows, rowvar=False))
    matrix = axes / np.sqrt(variances + _RIDGE) @ axes.T
    return Affine(matrix, -rows.mean(axis=0) @ matrix)


def _fit_network(
    network: TorchNetwork,
    nights: list[Night],
    maps: tuple[Affine, Affine],
    steps: int,
    random: np.random.Generator,
) -> Network:
    optimisers = _optimisers(network)
    schedules = [LambdaLR(each, partial(_pace, steps=steps)) for each in optimisers]
    # Long nights are mostly daytime wake, so they count for less than their length.
    chances = np.sqrt([np.sum(night.codes >= 0) for night in nights])
    for batch in random.choice(len(nights), (steps, _BATCH), p=chances / chances.sum()):
        examples = [draw_example(nights[index], random, causal=network.causal) for index in batch]
        measures, weights, codes = map(np.stack, zip(*examples, strict=True))
        measures = _warped(measures, maps[1].matrix, random)
        inputs = [torch.tensor(part).float() for part in (*(m(measures) for m in maps), weights)]
        network.zero_grad()
        _loss(network, inputs, torch.tensor(codes)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for part in (*optimisers, *schedules):
            part.step()
    return network.export()


def _optimisers(network: TorchNetwork) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, which it fits in far fewer steps, and AdamW for the rest."""
    hidden, rest = [], []
    for parameter in network.parameters():
        inner = parameter.ndim == 2 and len(parameter) != len(STAGES)
        (hidden if inner else rest).append(parameter)
    return [
        torch.optim.Muon(hidden, lr=0.02, weight_decay=0.5, momentum=0.9),
        torch.optim.AdamW(rest, lr=0.008, weight_decay=0.2, betas=(0.9, 0.98), fused=True),
    ]


def _pace(step: int, steps: int) -> float:
    """The share of the full learning rate: a quick rise, and a steady fall to 0."""
    return min((step + 1) / steps / _WARM_UP, (1 - step / steps) / (1 - _WARM_UP))


def _warped(measures: Floats, whitener: Floats, random: np.random.Generator) -> Floats:
    """Each example under a slight linear map of its own, so that no sleeper is learned by heart."""
    width = len(whitener)
    warps = random.normal(0, _WARP / np.sqrt(width), (len(measures), width, width))
    deviations = measures - measures.mean(axis=1, keepdims=True)
    return measures + deviations @ (whitener @ warps @ np.linalg.inv(whitener))


def _loss(network: TorchNetwork, inputs: list[torch.Tensor], codes: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        outputs = network(*inputs)
    final, guess = (
        cross_entropy(
            output.flatten(0, 1), codes.flatten(), ignore_index=UNLABELLED, reduction="sum"
        )
        for output in outputs
    )
    return (final + _GUESS_WEIGHT * guess) / (_BATCH * STRETCH)
