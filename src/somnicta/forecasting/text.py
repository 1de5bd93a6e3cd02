"""Figures as text for the terminal, and as tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from somnicta.core.plain import number, text_table
from somnicta.core.time import describe_duration
from somnicta.forecasting.performance import ChanceTest, Performance, StateFigures
from somnicta.forecasting.policy import AlarmPolicy

if TYPE_CHECKING:
    import pandas as pd


def performance_text(figures: Performance, policies: Sequence[AlarmPolicy]) -> str:
    """What was scored, and what the alarms achieved."""
    left_out = {
        "not assessable": figures.n_unassessable,
        "in clusters": figures.n_clustered,
        "with a repeated onset": figures.n_repeated,
    }
    asides = "".join(f", {count} more {why}" for why, count in left_out.items() if count)
    hours = "interictal" if policies[0].fp_denominator == "interictal" else "recorded"
    sph, sop = _range([each.sph for each in policies]), _range([each.sop for each in policies])
    sensitivity = _estimate(figures.sensitivity, figures.sensitivity_low, figures.sensitivity_high)
    rate = _estimate(figures.fp_per_hour, figures.fp_per_hour_low, figures.fp_per_hour_high)
    recorded, interictal = map(duration, (figures.recorded_seconds, figures.interictal_seconds))
    median, mean = map(duration, (figures.lead_time_median, figures.lead_time_mean))
    matrix = f"TP {figures.n_tp}, FP {figures.n_fp}, FN {figures.n_fn}, TN {figures.n_tn}"
    ratios = {"specificity": figures.specificity, "PPV": figures.ppv, "NPV": figures.npv}
    rows = [
        ("Warning", f"begins {sph} after an alarm, lasts {sop}"),
        ("Recorded", f"{recorded}, of which {interictal} interictal"),
        ("Seizures", f"{figures.n_tp} of {figures.n_seizures} caught{asides}"),
        ("Alarms", f"{figures.n_alarms}, of which {figures.n_fp} false"),
        ("Sensitivity", sensitivity),
        ("False alarms", f"{rate} per {hours} hour"),
        ("Time in warning", number(figures.time_in_warning)),
        ("Alarm precision", number(figures.alarm_precision)),
        ("Lead time", f"median {median}, mean {mean}"),
        ("Confusion matrix", f"{matrix} of {figures.n_opportunities} opportunities"),
        ("", named_numbers(ratios | {"F1": figures.forecasting_f1})),
    ]
    return text_table(rows, "<")


def chance_text(tests: Iterable[ChanceTest], n_thresholds: int) -> str:
    """One line per null."""
    rows = [("Chance", "Sensitivity", "Improvement", "p", "Smallest p", "Verdict")]
    for test in tests:
        shares = number(test.chance_sensitivity), number(test.improvement_over_chance, "+.3f")
        p_values = number(test.p_value, ".3g"), number(test.smallest_p, ".3g")
        rows.append((test.chance, *shares, *p_values, test.verdict))
    choice = (
        f"\nUp to {n_thresholds} settings were tried on these data. The p-values account for "
        "that; the other figures flatter the chosen one."
    )
    return text_table(rows, "<>>>><") + (choice if n_thresholds > 1 else "")


def states_text(states: Sequence[StateFigures]) -> str:
    """One line per state, or nothing."""
    header = "State", "Recorded", "Caught", "Sensitivity", "False alarms", "Per hour", "In warning"
    rows = [
        (
            row.state,
            duration(row.recorded_seconds),
            f"{row.n_tp} of {row.n_seizures}",
            number(row.sensitivity),
            row.n_fp,
            number(row.fp_per_hour),
            number(row.time_in_warning),
        )
        for row in states
    ]
    return text_table([header, *rows]) if rows else ""


def named_numbers(values: dict[str, float], spec: str = ".3f") -> str:
    """Numbers as ``name 0.123, other 0.456``."""
    return ", ".join(f"{name} {number(value, spec)}" for name, value in values.items())


def duration(seconds: float) -> str:
    """A duration that may be undefined."""
    return describe_duration(seconds) if seconds >= 0 else number(seconds)


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in ``1 seizure`` and ``1,200 seizures``."""
    return f"{f'{count:,}' if count else 'no'} {noun}{'s' * (count != 1)}"


def paragraphs(*parts: object) -> str:
    """The parts that are there, with a blank line between them."""
    return "\n\n".join(str(part) for part in parts if part)


def frame(data: Any) -> "pd.DataFrame":
    """A DataFrame. Only a caller who asks for one pays for importing pandas."""
    import pandas as pd

    return pd.DataFrame(data)


def stacked(tables: Mapping[str, "pd.DataFrame"]) -> "pd.DataFrame":
    """Patients' tables one below the other, behind a ``patient`` column."""
    import pandas as pd

    return pd.concat(tables, names=["patient"]).reset_index(level=0).reset_index(drop=True)


def _range(durations: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(map(duration, (min(durations), max(durations)))))


def _estimate(value: float, low: float, high: float) -> str:
    return number(value) + (f" (95% interval {low:.3f} to {high:.3f})" if low <= high else "")
