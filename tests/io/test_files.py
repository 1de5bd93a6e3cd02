import pytest

from somnicta import SomnictaError
from somnicta.io.files import atomic_path, check_output


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "night.tsv"
    target.write_text("old")

    def write_half():
        with atomic_path(target) as scratch:
            scratch.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_known_under_another_name_or_inside_its_folder(tmp_path):
    source = tmp_path / "night.edf"
    source.touch()
    (tmp_path / "link.edf").symlink_to(source)
    for output, inputs in [(tmp_path / "link.edf", [source]), (source, [tmp_path])]:
        with pytest.raises(SomnictaError, match="overwrite an input"):
            check_output(output, inputs)
