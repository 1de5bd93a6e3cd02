import pytest


@pytest.fixture
def file(tmp_path):
    """Saves text exactly as given, and returns the path."""

    def save(text, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return save
