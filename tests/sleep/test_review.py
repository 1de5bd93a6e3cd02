from dataclasses import replace

import numpy as np
import pytest

from somnicta import Hypnogram
from somnicta.core.errors import SomnictaError
from somnicta.sleep.review import epochs_to_review


def staged(doubts, count=100):
    """N2 throughout, but for epochs that give a rival stage some probability."""
    columns = {stage: np.zeros(count) for stage in ("AWAKE", "N3", "REM")}
    for epoch, (rival, probability) in doubts.items():
        columns[rival][epoch] = probability
    columns["N2"] = 1 - sum(columns.values())
    return replace(Hypnogram.from_stages(["N2"] * count), probabilities=columns)


def test_the_most_doubtful_come_in_order_of_time():
    doubts = {80: ("N3", 0.45), 40: ("N3", 0.05), 10: ("REM", 0.3)}
    assert epochs_to_review(staged(doubts), 2).tolist() == [10, 80]


def test_a_neighbour_of_a_listed_epoch_gives_way():
    doubts = {10: ("N3", 0.45), 11: ("N3", 0.44), 60: ("N3", 0.3)}
    assert epochs_to_review(staged(doubts), 2).tolist() == [10, 60]


def test_one_kind_of_doubt_does_not_fill_the_list():
    doubts = {10: ("N3", 0.45), 30: ("N3", 0.44), 60: ("REM", 0.3)}
    assert epochs_to_review(staged(doubts), 2).tolist() == [10, 60]


def test_unknown_epochs_are_never_listed():
    assert epochs_to_review(staged({1: ("N3", np.nan)}, count=3), 10).tolist() == [0, 2]


def test_labels_without_probabilities_are_refused():
    with pytest.raises(SomnictaError, match="no probabilities"):
        epochs_to_review(Hypnogram.from_stages(["N2"]), 1)
