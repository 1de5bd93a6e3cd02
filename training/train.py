"""Train a scalp model on feature tables or labelled recordings, and validate it by subject.

Usage: python training/train.py INPUT... [--labels FILE]... -o MODEL [--folds 5]
"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import cyclopts
from cyclopts import Parameter
from cyclopts.validators import Number
from fitting import CAUSAL, OFFLINE, STEPS, fit_scalp_model
from nights import read_labelled
from subjects import Scored, all_nights, held_out, pooled_agreement

from somnicta.core.errors import SomnictaError
from somnicta.io.files import check_output
from somnicta.sleep.storage import save_model

_Repeated = Parameter(consume_multiple=False, show_default=False)
_Count = Annotated[int, Parameter(validator=Number(gte=1))]


def train(
    inputs: list[Path],
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    labels: Annotated[tuple[Path, ...], _Repeated] = (),
    channel: Annotated[tuple[str, ...], _Repeated] = (),
    frontal: bool = False,
    folds: _Count | None = None,
    subject_letters: _Count | None = None,
    offline: _Count = OFFLINE,
    causal: _Count = CAUSAL,
    steps: _Count = STEPS,
    seed: Annotated[int, Parameter(validator=Number(gte=0))] = 0,
) -> None:
    """Train a scalp model, which ``somnicta stage --model`` then applies to anyone.

    Parameters
    ----------
    inputs
        Recordings, or tables with the scalp model's columns. Each holds one night or more.
    output
        The model file to write.
    labels
        A hypnogram for each input, in order. Tables with a stage column need none.
    channel
        The channels to learn from, each by itself. The default is all scalp EEG.
    frontal
        The electrodes lay near the forehead, so imitate those further back too.
    folds
        First cross-validate, over this many groups of subjects.
    subject_letters
        How many letters at the start of a file's name tell its subject. The default is all.
    offline
        How many networks to train for offline staging.
    causal
        How many networks to train for causal staging.
    steps
        Training steps for each network.
    seed
        Fixes every random choice.
    """
    check_output(output, [*inputs, *labels])
    if labels and len(labels) != len(inputs):
        raise SomnictaError(
            f"There are {len(inputs)} inputs and {len(labels)} --labels. Give one for each."
        )
    records = [
        Scored(path.name[:subject_letters], read_labelled(path, own, [*channel] or None), frontal)
        for path, own in zip(inputs, labels or [None] * len(inputs), strict=True)
    ]
    fit = partial(fit_scalp_model, offline=offline, causal=causal, steps=steps, seed=seed)
    if folds:
        pairs = list(held_out(records, folds, fit))
        for name, mode in (("Offline", False), ("Causal", True)):
            print(f"{name}, on unseen subjects:\n{pooled_agreement(pairs, causal=mode)}\n")
    save_model(fit(all_nights(records)), output)
    print(f"Wrote {output}.")


if __name__ == "__main__":
    try:
        cyclopts.run(train)
    except SomnictaError as error:
        sys.exit(f"error: {error}")
