import pytest

from starhop import StarhopError, read_log
from starhop.logs.contexts import context_code

ROWS = """session,user,item,time,Region,device
a,,x,2024-01-01 10:00:00,25, Phone
a,ann,y,2024-01-01 10:01:00,25,
b,bob,x,2024-01-01 09:00:00,7,phone
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "log.csv").write_text(ROWS)
    return tmp_path / "log.csv"


def test_a_request_and_a_log_give_one_context_the_same_code(path):
    log = read_log(path, context=["region", "device"])
    assert log.reading["context"] == ["Region", "device"]
    asked = [
        {"region": 7, "DEVICE": "PHONE"},
        {"device": "phone", "region": "25", "other": 1},
        {"region": 25},
    ]
    assert log.sessions.contexts.tolist() == [context_code(log.reading["context"], one) for one in asked]
    assert len(set(log.sessions.contexts.tolist())) == 3


def test_each_click_keeps_its_user(path):
    log = read_log(path)
    assert (log.user_ids[log.sessions.users].tolist(), log.sessions.contexts) == (["bob", "", "ann"], None)


def test_a_later_file_may_lack_a_context_column_but_a_named_one_must_exist(path):
    log = read_log(path, like={"context": ["referrer", "Region"]})
    assert log.sessions.contexts[0] == context_code(["referrer", "Region"], {"region": 7})
    assert "no column referrer" in log.notes[0]
    with pytest.raises(StarhopError, match="--context referrer"):
        read_log(path, context="referrer")
    with pytest.raises(StarhopError, match="at most 4"):
        read_log(path, context=list("abcde"))
