import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from somnicta import Recording, SleepStager, SomnictaError

pytestmark = pytest.mark.filterwarnings("ignore:Most of the recording is unlike")


@pytest.fixture(scope="module")
def saved(stager, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "patient.model"
    stager.save(path)
    return path


@pytest.fixture(scope="module")
def hour(next_night):
    return Recording.from_array(next_night[0][:360_000], 100)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, changes):
    target = path.with_name("changed.model")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in (members_of(path) | changes).items():
            archive.writestr(name, content)
    return target


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def assert_works_or_is_refused(path, recording):
    try:
        hypnogram = SleepStager.load(path).stage(recording)
    except SomnictaError:
        return
    assert np.isfinite(hypnogram.confidence[hypnogram.stages != "UNKNOWN"]).all()


def test_a_loaded_model_stages_alike_and_saves_the_same_bytes(stager, saved, hour, tmp_path):
    loaded = SleepStager.load(saved)
    for causal in (False, True):
        assert_array_equal(
            loaded.stage(hour, causal).confidence, stager.stage(hour, causal).confidence
        )
    loaded.save(tmp_path / "again.model")
    assert (tmp_path / "again.model").read_bytes() == saved.read_bytes()


def test_a_newer_format_asks_for_an_upgrade(saved):
    newer = rewritten(saved, {"model.json": json.dumps({"format": 2})})
    with pytest.raises(SomnictaError, match=r"format 2.*Upgrade"):
        SleepStager.load(newer)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"group": 3', '"group": null'), ('"temper": 0.3333333333333333', '"temper": NaN')],
)
def test_parts_that_do_not_work_together_are_refused(saved, old, new):
    document = members_of(saved)["model.json"].decode().replace(old, new)
    with pytest.raises(SomnictaError, match="damaged"):
        SleepStager.load(rewritten(saved, {"model.json": document}))


@pytest.mark.parametrize("content", [b"", b"onset,stage\n", pickle.dumps({}), b"PK\x03\x04"])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(SomnictaError, match="damaged or is no Somnicta model"):
        SleepStager.load(tmp_path / "other")


def test_pickled_arrays_are_refused(saved):
    with pytest.raises(SomnictaError, match="damaged"):
        SleepStager.load(rewritten(saved, {"0.npy": npy(np.array([print], dtype=object))}))


def test_an_array_that_claims_a_huge_size_is_refused(saved):
    huge = npy(np.zeros(1)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }")
    with pytest.raises(SomnictaError, match="damaged"):
        SleepStager.load(rewritten(saved, {"0.npy": huge}))


def test_an_archive_bomb_is_refused_unopened(saved):
    with pytest.raises(SomnictaError, match="The limit for a model"):
        SleepStager.load(rewritten(saved, {"model.json": b" " * 2**24}))


@given(draws=st.data())
def test_damaged_bytes_give_a_result_or_our_error(saved, hour, draws):
    content = bytearray(saved.read_bytes())
    places = st.integers(0, len(content) - 1) | st.integers(len(content) - 3000, len(content) - 1)
    for place in draws.draw(st.lists(places, max_size=4)):
        content[place] = draws.draw(st.integers(0, 255))
    path = saved.with_name("damaged.model")
    path.write_bytes(content[: draws.draw(st.none() | places)])
    assert_works_or_is_refused(path, hour)


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from slots(child)


ODD_VALUES = [None, True, -1, 0, 1e-300, 0.5, 10**9, 10**30, 1e300, float("nan"), "", "7", [], [[]]]


@settings(max_examples=150)
@given(draws=st.data(), value=st.sampled_from(ODD_VALUES))
def test_an_altered_document_gives_a_result_or_our_error(saved, hour, draws, value):
    document = json.loads(members_of(saved)["model.json"])
    places = list(slots(document))
    node, key = places[draws.draw(st.integers(0, len(places) - 1))]
    node[key] = value
    assert_works_or_is_refused(rewritten(saved, {"model.json": json.dumps(document)}), hour)


@given(draws=st.data(), value=st.sampled_from([np.nan, np.inf, -1, 0, 1e300]))
def test_an_altered_array_gives_a_result_or_our_error(saved, hour, draws, value):
    members = members_of(saved)
    name = draws.draw(st.sampled_from(sorted(set(members) - {"model.json"})))
    shape = np.load(io.BytesIO(members[name])).shape
    array = np.full(draws.draw(st.sampled_from([shape, shape[::-1], (1,), ()])), value)
    assert_works_or_is_refused(rewritten(saved, {name: npy(array)}), hour)
