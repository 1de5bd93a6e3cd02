"""Kappa lost to a simulated stimulation artefact on a real night, and the time to remove it.

Each stager is trained without stimulation, in four blocked folds, and stages the night with an
artefact of ten times its root mean square. Name methods as arguments, or --shapes to try other
kinds of artefact on the default method.
"""

import sys
from dataclasses import replace

import numpy as np
from harness import best_time, data, report

import somnicta
from somnicta.features.extraction import extract
from somnicta.simulate import Pulse, add_stimulation
from somnicta.sleep.comparison import cohen_kappa

FREQUENCIES = (2, 7, 7.3, 72.5, 145)
SHAPES = {
    "filtered": Pulse(sampling="filtered"),
    "monophasic with a tail": Pulse(biphasic=False, tail=0.01, restart=True),
    "rounded": Pulse(sampling="rounded", restart=True),
    "filtered, 0.13% fast": Pulse(sampling="filtered", clock_error=0.0013),
    "aliased, 0.13% fast": Pulse(clock_error=0.0013),
    "rounded, 0.13% fast": Pulse(sampling="rounded", clock_error=0.0013),
}

night = somnicta.read_recording(data() / "sleep/ucddb018.edf")
labels = somnicta.read_hypnogram(data() / "sleep/ucddb018.tsv")
folds = np.arange(len(labels)) // 40 % 4


def cycling(frequency):
    """One minute on and five off, with every switch inside an epoch."""
    return [(onset, 60, frequency) for onset in range(13, int(night.duration), 360)]


def fit_folds(method):
    hidden = (np.where(folds == fold, "UNKNOWN", labels.stages) for fold in range(4))
    return [somnicta.SleepStager(method).fit(night, replace(labels, stages=s)) for s in hidden]


def kappa(stagers, recording, stimulation=None):
    table = extract(recording, stagers[0].model.recipe, stimulation=stimulation)
    staged = [stager.stage(table).stages for stager in stagers]
    return cohen_kappa(labels.stages, np.array(staged)[folds, np.arange(len(labels))])


def stimulated(stimulation, pulse=None):
    samples = add_stimulation(night, stimulation, pulse=pulse).read(night.channels[0])
    return somnicta.Recording.from_array(samples, night.signals[0].fs)


def print_losses(name, stagers, pulse=None, stated=True):
    clean = kappa(stagers, night)
    for mode, settings in (("steady", FREQUENCIES), ("cycling", map(cycling, FREQUENCIES))):
        found = [kappa(stagers, stimulated(s, pulse), s if stated else None) for s in settings]
        losses = "".join(f"{clean - value:8.3f}" for value in found)
        print(f"{name:<24}{mode:<9}{clean:6.3f}{losses}", flush=True)


def main(arguments):
    print(f"{'Kappa, and its loss at (Hz)':<34}clean", *(f"{hz:7}" for hz in FREQUENCIES))
    if arguments and arguments != ["--shapes"]:
        for method in arguments:
            print_losses(method, fit_folds(method))
        return
    stagers = fit_folds("default")
    if arguments:
        for name, pulse in SHAPES.items():
            print_losses(name, stagers, pulse)
        return
    print_losses("default", stagers)
    print_losses("default, not stated", stagers, stated=False)
    clean = kappa(stagers, night)
    losses = "".join(f"{clean - kappa(stagers, night, hz):8.3f}" for hz in FREQUENCIES)
    print(f"{'stated, but no artefact':<33}{clean:6.3f}{losses}\n")
    for name, recording, stimulation in (
        ("no stimulation", night, None),
        ("7 Hz, cycling", stimulated(cycling(7)), cycling(7)),
        ("7 Hz, steady", stimulated(7), 7),
        ("7 Hz, steady, 0.13% fast", stimulated(7, SHAPES["filtered, 0.13% fast"]), 7),
    ):
        seconds = best_time(
            lambda r=recording, s=stimulation: stagers[0].stage(r, stimulation=s), 2
        )
        report(f"stage 6.9 h at 128 Hz, {name}", seconds)


if __name__ == "__main__":
    main(sys.argv[1:])
