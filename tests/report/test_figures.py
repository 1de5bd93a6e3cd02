from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from somnicta import Hypnogram, Recording, SomnictaError, report
from somnicta.forecasting import AlarmPolicy, assess, sweep_policies
from somnicta.report.style import stage_colours
from somnicta.report.time_axis import MOST_COLUMNS
from somnicta.risk import find_cycles, seizures_by_state
from somnicta.simulate import simulate_hypnogram, simulate_sleep
from somnicta.sleep import agreement

HOUR, DAY = 3600, 86_400
NIGHT = Hypnogram.from_stages(["W", "N2", "N2", "REM"])


def line(ax, label):
    return next(each for each in ax.lines if each.get_label().startswith(label))


def texts(ax):
    return [text.get_text() for text in ax.texts]


def colour_at(ax, day, hour, strip=0):
    pixels = ax.images[0].get_array()
    return to_hex(pixels[3 * (day - 1) + strip, int(hour / 24 * pixels.shape[1])] / 255).upper()


@pytest.fixture(scope="module")
def scored(month):
    return assess(month.seizures, forecast=month.clock, threshold=0.5, chance=["shift", "daily"])


def test_every_plot_draws_on_the_axes_that_it_is_given(month, scored):
    cycles = find_cycles(month.seizures, month.recorded)
    plots = [
        (report.plot_hypnogram, NIGHT),
        (report.plot_probabilities, replace(NIGHT, probabilities={"N2": np.ones(4)})),
        (report.plot_spectrogram, simulate_sleep(0.1)[0]),
        (report.plot_confusion, agreement(NIGHT, NIGHT)),
        (report.plot_raster, month.hypnogram),
        (report.plot_periodogram, cycles),
        (report.plot_phase, cycles.cycles[0]),
        (report.plot_state_rates, seizures_by_state(month.seizures, month.hypnogram)),
        *[(plot, scored) for plot in (report.plot_timeline, report.plot_chance)],
        *[(plot, scored) for plot in (report.plot_sensitivity, report.plot_lead_times)],
        (report.plot_reliability, scored),
    ]
    for plot, shown in plots:
        ax = Figure().add_subplot()
        assert plot(shown, ax) is ax
        assert ax.has_data()
        assert ax.get_xlabel()


def test_the_spectrogram_gives_power_in_its_stated_unit():
    noise = np.random.default_rng(0).normal(0, 8, 128 * 600)  # 64 units squared over 64 Hz: 0 dB.
    tone = 20 * np.sin(2 * np.pi * 10 * np.arange(len(noise)) / 128)
    decibels = (
        report.plot_spectrogram(Recording.from_array(noise + tone, 128)).images[0].get_array()
    )
    assert decibels.mean(axis=1).argmax() == 10 * 4
    assert np.mean(10 ** (decibels[60:] / 10)) == pytest.approx(1, abs=0.05)


def test_signal_and_stages_are_joined_by_the_clock():
    recording, _ = simulate_sleep(1, start=datetime(2025, 1, 1, 3), gaps=[(0, 1800)])
    hypnogram = simulate_hypnogram(48, start=datetime(2025, 1, 1))
    stages, signal = report.staging_figure(hypnogram, recording).axes
    assert stages.get_xlim() == signal.get_xlim() == (3, 4)
    assert signal.images[0].get_array().mask.all(axis=0).tolist() == [True] * 60 + [False] * 60
    with pytest.raises(SomnictaError, match="No epoch"):
        report.staging_figure(replace(NIGHT, grid=replace(hypnogram.grid, count=4)), recording)


def test_a_year_is_drawn_in_a_bounded_number_of_points():
    ax = report.plot_hypnogram(simulate_hypnogram(24 * 365))
    points = sum(len(path.vertices) for bars in ax.collections for path in bars.get_paths())
    assert points < 5 * 5 * MOST_COLUMNS


def test_the_raster_places_stages_gaps_stimulation_and_seizures():
    hypnogram = Hypnogram.from_stages(["W"] * 24 + ["N3"] * 24, "1h")
    ax = report.plot_raster(
        hypnogram,
        seizures=[DAY + 6 * HOUR],
        recorded=[(0, 10 * HOUR), (12 * HOUR, 2 * DAY)],
        stimulation=[(DAY, HOUR, 7)],
    )
    colours = stage_colours(["AWAKE", "N3"])
    assert [colour_at(ax, 1, 5), colour_at(ax, 2, 5)] == list(colours.values())
    assert colour_at(ax, 1, 11) == "#FFFFFF"
    assert colour_at(ax, 2, 0.5, strip=2) != colour_at(ax, 2, 1.5, strip=2) == colours["N3"]
    assert line(ax, "Seizure").get_xydata().tolist() == [[6, 2]]


def test_the_raster_keeps_to_the_local_clock_across_daylight_saving():
    start, *seizures = (
        datetime(2025, 3, day, hour, tzinfo=ZoneInfo("Europe/Prague"))
        for day, hour in [(28, 12), (28, 18), (31, 18)]
    )
    ax = report.plot_raster(simulate_hypnogram(96, start=start), seizures=seizures, stimulation=7)
    assert line(ax, "Seizure").get_xydata().tolist() == [[6, 1], [6, 4]]


def test_the_timeline_marks_hits_misses_and_false_alarms():
    alarms, seizures = [HOUR, 5 * HOUR], [1.5 * HOUR, 8 * HOUR]
    result = assess(seizures, alarms=alarms, recorded=[(0, 10 * HOUR)], sph=0, sop=HOUR)
    ax = report.plot_timeline(result)
    marks = [line(ax, label).get_xdata().tolist() for label in ("Caught", "Missed", "False")]
    assert marks == [[1.5], [8], [5]]
    assert line(report.plot_lead_times(result), "Median").get_xdata()[0] == 30


def test_the_figures_of_skill_show_the_reports_numbers(scored):
    figures = scored.report
    widths = [bar.get_width() for bar in report.plot_chance(scored).patches]
    assert widths == [figures.sensitivity, *(t.chance_sensitivity for t in scored.tests.values())]
    for cost in ("time_in_warning", "fp_per_hour"):
        point = line(report.plot_sensitivity(scored, against=cost), "Threshold").get_xydata()
        assert point.tolist() == [[getattr(figures, cost), figures.sensitivity]]


def test_the_policy_map_has_a_row_per_horizon(month):
    policies = [AlarmPolicy(sph, sop) for sph in (0, 4 * HOUR) for sop in (600, 1200, 1800)]
    sweep = sweep_policies(month.oracle.probability, month.times, month.seizures, policies)
    ax = report.plot_policy_map(sweep)
    points = ax.images[0].get_array()
    assert points.shape == (2, 3)
    assert points[0].min() > 90 > points[1].max()
    assert sum(text.endswith("*") for text in texts(ax)) == 3


def test_users_text_is_not_read_as_mathematics(tmp_path):
    odd = ["$x$", r"$\frac$", "_hidden"]
    events = pd.DataFrame({"patient": odd, "onset": 500})
    cohort = assess(events, alarms=events.assign(onset=400), recorded=[(0, 9000)], sph=0, sop=600)
    hypnogram = Hypnogram.from_stages(odd * 4)
    drawn = [report.forecast_figure(cohort), report.plot_raster(hypnogram)]
    drawn += [report.staging_figure(hypnogram), report.plot_confusion(agreement(*[hypnogram] * 2))]
    for figure in drawn:
        with rc_context({"svg.fonttype": "none"}):
            report.save_figure(figure, tmp_path / "odd.svg")
        assert all(text in (tmp_path / "odd.svg").read_text("utf-8") for text in odd)


def test_a_figure_with_nothing_to_show_says_why(month):
    quiet = assess([], forecast=month.clock, threshold=0.5)
    assert texts(report.plot_chance(quiet)) == ["No seizures to score"]
    assert texts(report.plot_sensitivity(quiet)) == ["No seizures to score"]
    assert texts(report.plot_lead_times(quiet)) == ["No seizure was caught"]
    assert "Too little" in texts(report.plot_periodogram(find_cycles([5, 90])))[0]
    assert "flat" in texts(report.plot_spectrogram(Recording.from_array(np.ones(9000), 128)))[0]


def test_a_name_that_is_no_picture_is_refused(tmp_path):
    with pytest.raises(SomnictaError, match=r"\.png"):
        report.save_figure(report.plot_hypnogram(NIGHT), tmp_path / "figure.csv")
    assert not list(tmp_path.iterdir())
