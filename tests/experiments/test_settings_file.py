import json

import pytest

from starhop.api.settings import SettingsFile, read_settings
from starhop.errors import SettingsError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved_and_parts_may_be_left_out(tmp_path, encoding):
    path = tmp_path / "settings.json"
    path.write_bytes('{\r\n"model": "stan", "settings": {"days": 3}}\r\n'.encode(encoding))
    assert read_settings(path) == SettingsFile("stan", None, {"days": 3})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot be read"),
        ('{"model": "stan",}', "not JSON.*line 1"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        pytest.param(" " * 1_000_001, "over 1 MB", id="large"),
        ("[]", "one object"),
        ('{"dim": 8}', "unknown key 'dim'"),
        ('{"settings": ["dim=8"]}', "wrong kind of value for settings"),
        ('{"settings": {"dim": 8, "dim": 9}}', "'dim' twice"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, text, words):
    path = tmp_path / "mine.json"
    if text is not None:
        path.write_text(text)
    with pytest.raises(SettingsError, match=f"mine.json.*{words}"):
        read_settings(path)


@pytest.mark.parametrize("content", [{"model": "mine.py:Mine"}, {"settings": {"network": "mine.py:Mine"}}])
def test_a_file_may_name_only_the_code_that_the_user_names_too(tmp_path, content):
    path = tmp_path / "settings.json"
    path.write_text(json.dumps(content))
    with pytest.raises(SettingsError, match="If you trust that file"):
        read_settings(path, ["other.py:Mine"])
    assert read_settings(path, ["mine.py:Mine"]) == SettingsFile(**content)
