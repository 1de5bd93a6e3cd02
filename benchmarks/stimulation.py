"""Kappa lost to a simulated stimulation artefact on a real night, and the time to remove it.

Usage: python benchmarks/stimulation.py [METHOD...]

Each stager is trained without stimulation, in four blocked folds, and stages the night with an
artefact of ten times its root mean square. "ready" is the ready-trained model.
"""

import sys
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from harness import best_time, data, report

import somnicta
from somnicta.features import extract
from somnicta.simulate import Pulse, add_stimulation
from somnicta.sleep.comparison import cohen_kappa

FREQUENCIES = (2, 7, 7.3, 72.5, 145)
SHAPES = {
    "biphasic, aliased": Pulse(),
    "biphasic, filtered": Pulse(sampling="filtered"),
    "monophasic, 10 ms tail": Pulse(biphasic=False, tail=0.01, restart=True),
    "on the nearest sample": Pulse(sampling="rounded", restart=True),
    "filtered, 0.13% fast": Pulse(sampling="filtered", clock_error=0.0013),
}
HARD = {
    "aliased, 0.002% fast": Pulse(clock_error=0.00002),
    "aliased, 0.02% fast": Pulse(clock_error=0.0002),
    "aliased, 0.13% fast": Pulse(clock_error=0.0013),
    "aliased, heights vary by 3%": Pulse(wander=0.03),
    "filtered, 0.02% fast, by 3%": Pulse(sampling="filtered", clock_error=0.0002, wander=0.03),
}

night = somnicta.read_recording(data() / "sleep/ucddb018.edf")
labels = somnicta.read_hypnogram(data() / "sleep/ucddb018.tsv")
folds = np.arange(len(labels)) // 40 % 4


@dataclass(frozen=True)
class Together:
    """Several recipes side by side, so that a recording is cleaned once for all."""

    recipes: tuple
    minimum_fs: float = 0

    @property
    def columns(self):
        return tuple(name for recipe in self.recipes for name in recipe.columns)

    def compute(self, epochs):
        return np.hstack([recipe.compute(epochs) for recipe in self.recipes])

    def part(self, table, recipe):
        first = len(Together(self.recipes[: self.recipes.index(recipe)]).columns)
        values = table.values[..., first : first + len(recipe.columns)]
        return replace(table, values=values, columns=recipe.columns)


def cycling(frequency):
    """One minute on and five off, with every switch inside an epoch."""
    return [(onset, 60, frequency) for onset in range(13, int(night.duration), 360)]


def fit_folds(method):
    if method == "ready":
        return [somnicta.SleepStager.pretrained()]
    hidden = (np.where(folds == fold, "UNKNOWN", labels.stages) for fold in range(4))
    return [somnicta.SleepStager(method).fit(night, replace(labels, stages=s)) for s in hidden]


def held_out_stages(fitted, recording, stimulation=None):
    together = Together(tuple(dict.fromkeys(stagers[0].model.recipe for stagers in fitted)))
    table, found = extract(recording, together, stimulation=stimulation), []
    for stagers in fitted:
        own = together.part(table, stagers[0].model.recipe)
        staged = np.array([stager.stage(own).stages for stager in stagers])
        found.append(staged[folds % len(stagers), np.arange(len(labels))])
    return np.array(found)


def kappas(fitted, *case):
    return np.array([cohen_kappa(labels.stages, found) for found in held_out_stages(fitted, *case)])


def wrong_and_unknown(fitted, *case):
    """The percentages of the epochs that each method stages wrongly, and leaves UNKNOWN."""
    found = held_out_stages(fitted, *case)
    unknown = found == "UNKNOWN"
    shares = 100 * np.mean([(found != labels.stages) & ~unknown, unknown], axis=2)
    return [f"{wrong:.0f} / {unstaged:.0f}" for wrong, unstaged in shares.T]


def print_hard_cases(methods, fitted):
    print(f"{'Wrong / UNKNOWN, % of epochs':<52}", *(f"{m:>12}" for m in methods))
    print(f"{'no artefact':<52}", *(f"{cell:>12}" for cell in wrong_and_unknown(fitted, night)))
    for (name, pulse), hz in product(HARD.items(), FREQUENCIES):
        cells = wrong_and_unknown(fitted, stimulated(hz, pulse), hz)
        print(f"{f'{name}: {hz} Hz':<52}", *(f"{cell:>12}" for cell in cells), flush=True)


def stimulated(stimulation, pulse=None):
    samples = add_stimulation(night, stimulation, pulse=pulse).read(night.channels[0])
    return somnicta.Recording.from_array(samples, night.signals[0].fs)


def print_row(name, values):
    print(f"{name:<52}", *(f"{value:12.3f}" for value in values), flush=True)


def main(methods):
    fitted = [fit_folds(method) for method in methods]
    clean = kappas(fitted, night)

    def print_loss(name, cases):
        print_row(name, np.max([clean - kappas(fitted, *case) for case in cases], axis=0))

    print(
        f"{'Largest loss over the frequencies (target 0.05)':<52}", *(f"{m:>12}" for m in methods)
    )
    print_row("kappa with no artefact", clean)
    print_loss("not stated", ((stimulated(hz),) for hz in FREQUENCIES))
    print_loss("stated, but no artefact", ((night, hz) for hz in FREQUENCIES))
    for name, pulse in SHAPES.items():
        print_loss(f"{name}: steady", ((stimulated(hz, pulse), hz) for hz in FREQUENCIES))
        cycled = [stimulated(cycling(hz), pulse) for hz in FREQUENCIES]
        print_loss(f"{name}: schedule", zip(cycled, map(cycling, FREQUENCIES), strict=True))
        print_loss(f"{name}: cycling, one frequency", zip(cycled, FREQUENCIES, strict=True))
    print_hard_cases(methods, fitted)
    for name, case in {
        "no stimulation": (night, None),
        "7 Hz, schedule": (stimulated(cycling(7)), cycling(7)),
        "7 Hz, steady": (stimulated(7), 7),
        "7.3 Hz, steady": (stimulated(7.3), 7.3),
    }.items():
        seconds = best_time(lambda c=case: fitted[0][0].stage(c[0], stimulation=c[1]), 2)
        report(f"stage 6.9 h at 128 Hz, {name}", seconds)


if __name__ == "__main__":
    main(sys.argv[1:] or ["default", "ready", "kde", "gaussian", "naive-bayes"])
