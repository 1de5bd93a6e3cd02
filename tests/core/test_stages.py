import pytest

from somnicta.core.errors import SomnictaError
from somnicta.core.stages import in_stage_order, stage_name


@pytest.mark.parametrize(
    ("stage", "spellings"),
    [
        ("AWAKE", ["W", "wake", "Sleep stage W", "Éveil", "AWAKE_bm"]),
        ("N1", ["n1", "S1", "Stage 1 sleep", "NREM-1"]),
        ("N3", ["Sleep stage 4", "SLEEP-S3", "SWS", "slow-wave sleep"]),
        ("REM", ["R", "REM sleep", "Stage - R"]),
        ("UNKNOWN", ["", "?", None, float("nan"), "Movement time", "Sleep stage ?"]),
    ],
)
def test_usual_spellings_have_one_name(stage, spellings):
    assert set(map(stage_name, spellings)) == {stage}


@pytest.mark.parametrize("own", ["Light", "sleep", "deep sleep", "Stage 5"])
def test_other_names_stay(own):
    assert stage_name(own) == own


@pytest.mark.parametrize("code", [2, "2.0", -1])
def test_bare_codes_are_refused(code):
    with pytest.raises(SomnictaError, match="bare code"):
        stage_name(code)


def test_usual_stages_come_first():
    assert in_stage_order(["Deep", "REM", "UNKNOWN", "AWAKE"]) == ("AWAKE", "REM", "Deep")
