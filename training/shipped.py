"""Rebuild the model that ships with the package, from the public data that it was trained on.

Usage: python training/shipped.py DATA src/somnicta/sleep/pretrained/scalp.model
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from nights import read_labelled
from subjects import Scored, all_nights

from somnicta import Recording
from somnicta.core.stages import AWAKE
from somnicta.features.extraction import extract
from somnicta.features.wavelets import WaveletRecipe
from somnicta.sleep.storage import save_model


def sleep_edf(data: Path) -> list[Scored]:
    """The whole nights at Fpz-Cz. The first five letters of a file's name are its subject."""
    paths = sorted((data / "sleep/sleep_edf").glob("*.csv.gz"))
    return [Scored(path.name[:5], read_labelled(path, None, None), frontal=True) for path in paths]


def central_excerpts(data: Path) -> list[Scored]:
    """For each subject with a central electrode: the wake alone, then the wake and N3 together."""
    records = []
    for path in sorted((data / "sleep/wake_and_n3").glob("*.npz")):
        with np.load(path) as excerpt:
            epochs, stages, fs = excerpt["x"], excerpt["stage"], float(excerpt["fs"])
        for kept in (stages == AWAKE, slice(None)):
            table = extract(Recording.from_array(epochs[kept].ravel(), fs), WaveletRecipe())
            records.append(Scored(path.stem, replace(table, stages=stages[kept]), frontal=False))
    return records


if __name__ == "__main__":
    from fitting import fit_scalp_model

    folder, output = map(Path, sys.argv[1:])
    save_model(fit_scalp_model(all_nights(sleep_edf(folder) + central_excerpts(folder))), output)
