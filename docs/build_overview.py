"""Draw the README's picture from the demo's patient: ``python docs/build_overview.py``."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure
from PIL import Image

import somnicta
from somnicta import report
from somnicta.cli.main import main
from somnicta.io.events import read_events, read_forecast, read_recorded

PICTURE = Path(__file__).resolve().parent / "images" / "overview.png"


def overview() -> Figure:
    """One night, four weeks and the forecast's score, from the demo's files."""
    study = report.Study(
        hypnogram=somnicta.read_hypnogram("hypnogram.tsv"),
        seizures=read_events("seizures.csv"),
        recorded=read_recorded("recorded.csv"),
        forecast=read_forecast("forecast.csv"),
        scoring={"threshold": 0.05},
    )
    figure = Figure((11, 6), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[1, 1.15], hspace=0.04)
    stages, signal = top.subplots(2, sharex=True)
    weeks, score = bottom.subplots(1, 2, width_ratios=[2.9, 1])
    report.plot_hypnogram(somnicta.read_hypnogram("staged2.tsv"), stages).label_outer()
    report.plot_spectrogram(somnicta.read_recording("night2.edf"), signal).set_xlabel("")
    report.plot_raster(study.hypnogram, weeks, seizures=study.seizures, recorded=study.recorded)
    report.plot_chance(study.assessment, score)
    look = {"loc": "left", "size": 11, "weight": "bold", "color": "#12294F"}
    stages.set_title("Stage a night", **look)
    weeks.set_title("Follow sleep and seizures over weeks", pad=22, **look)
    score.set_title("Test a forecast", pad=22, **look)
    return figure


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        main(["demo", "."])
        overview().savefig("overview.png", dpi=130)
        with Image.open("overview.png") as image:
            # A palette makes the file a third of the size.
            image.convert("RGB").quantize(dither=Image.Dither.NONE).save(PICTURE, optimize=True)
