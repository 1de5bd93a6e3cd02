"""The largest differences from YASA's sleep statistics and scikit-learn's agreement."""

import pandas as pd
import yasa
from harness import data
from sklearn.metrics import cohen_kappa_score, f1_score

from somnicta import Hypnogram
from somnicta.sleep import agreement, summarize


def statistics_differences(stages):
    scored = stages.index[stages != "UNKNOWN"]
    stages = stages.loc[scored[0] : scored[-1]]
    night = summarize(Hypnogram.from_stages(stages)).overall
    renamed = stages.replace({"AWAKE": "WAKE", "UNKNOWN": "UNS"})
    theirs = yasa.Hypnogram(renamed.tolist()).sleep_statistics()
    ours = {
        "TIB": night.total_recording_minutes,
        "TST": night.total_sleep_minutes,
        "SPT": night.sleep_period_minutes,
        "WASO": night.wake_within_sleep_minutes,
        "SE": 100 * night.sleep_efficiency * (1 - night.unknown_share),
        "SOL": night.sleep_latency_minutes,
        "Lat_REM": night.sleep_latency_minutes + night.rem_latency_minutes,
    }
    shares = {f"%{name}": 100 * its.share_of_sleep for name, its in night.stages.items()}
    return {name: its - theirs[name] for name, its in (ours | shares).items() if name in theirs}


def agreement_differences(reference, other):
    ours = agreement(Hypnogram.from_stages(reference), Hypnogram.from_stages(other))
    pair = reference[reference != "UNKNOWN"], other[reference != "UNKNOWN"]
    return {
        "kappa": ours.kappa - cohen_kappa_score(*pair),
        "macro_f1": ours.macro_f1 - f1_score(*pair, labels=list(ours.stages), average="macro"),
    }


if __name__ == "__main__":
    table = pd.read_csv(data() / "hypnograms/dod/five_scorers.csv.gz")
    rows = [
        statistics_differences(night[scorer]) | agreement_differences(night.scorer_1, night[scorer])
        for _, night in table.groupby("night")
        for scorer in night.filter(like="scorer")
    ]
    print(f"Over {len(rows)} scorings (YASA rounds to four decimals):")
    print(pd.DataFrame(rows).abs().max().to_string())
