import pytest

from somnicta import SomnictaError
from somnicta.demo.folder import demo_folder


def run(folder, text):
    with demo_folder(folder, ["a.csv"]) as scratch:
        (scratch / "a.csv").write_text(text)


def test_a_second_run_replaces_its_own_files_and_keeps_others(tmp_path):
    run(tmp_path, "first")
    (tmp_path / "notes.txt").write_text("mine")
    run(tmp_path, "second")
    assert [(tmp_path / name).read_text() for name in ("a.csv", "notes.txt")] == ["second", "mine"]


@pytest.mark.parametrize("ran_before", [False, True])
def test_a_users_file_is_never_replaced(tmp_path, ran_before):
    if ran_before:
        run(tmp_path, "first")
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(SomnictaError, match=r"a\.csv"):
        run(tmp_path, "second")
    assert (tmp_path / "a.csv").read_text() == "mine"


def test_a_run_that_fails_leaves_no_files(tmp_path):
    with pytest.raises(TypeError):
        run(tmp_path, None)
    assert not list(tmp_path.iterdir())
