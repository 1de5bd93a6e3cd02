"""Fitting the scalp model's networks to labelled nights."""

import numpy as np
import torch
from examples import STRETCH, draw_example
from nights import Night
from torch.nn.functional import cross_entropy
from torch_network import TorchNetwork

from somnicta.core.arrays import Floats
from somnicta.sleep.emission import UNLABELLED
from somnicta.sleep.pretrained.ensemble import Networks
from somnicta.sleep.pretrained.measures import MEASURES, POWERS
from somnicta.sleep.pretrained.network import Network
from somnicta.sleep.projection import Affine

_BATCH = 26
_LEARNING_RATE = 8e-3
_WEIGHT_DECAY = 0.2
_GUESS_WEIGHT = 0.3  # Of the first guess in the loss.
_RIDGE = 0.01  # Keeps whitening from magnifying what is only rounding.


def fit_networks(
    nights: list[Night], *, offline: int, causal: int, steps: int, seed: int
) -> Networks:
    """Train so many networks of each kind. The seed fixes the result on one kind of processor."""
    maps = _input_maps(nights)
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    networks = [
        _fit_network(TorchNetwork(causal=index >= offline), nights, maps, steps, random)
        for index in range(offline + causal)
    ]
    return Networks(*maps, tuple(networks[:offline]), tuple(networks[offline:]))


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
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        _LEARNING_RATE,
        steps,
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    # Long nights are mostly daytime wake, so they count for less than their length.
    chances = np.sqrt([np.sum(night.codes >= 0) for night in nights])
    for batch in random.choice(len(nights), (steps, _BATCH), p=chances / chances.sum()):
        examples = [draw_example(nights[index], random, causal=network.causal) for index in batch]
        measures, weights, codes = map(np.stack, zip(*examples, strict=True))
        inputs = (*(whiten(measures) for whiten in maps), weights)
        optimiser.zero_grad()
        _loss(
            network, [torch.tensor(part).float() for part in inputs], torch.tensor(codes)
        ).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
    return network.export()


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
