import os
import pickle

import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.datasets.benchmark import read_benchmark
from starhop.errors import LogError

TRAIN = [[10, 20, 30], [20, 30], [30, 10]] * 5
TEST = ([[10, 20], [10], [20], [30]], [30, 20, 99, 10])


def write(folder, train=TRAIN, test=TEST):
    (folder / "all_train_seq.txt").write_bytes(pickle.dumps(train))
    (folder / "test.txt").write_bytes(pickle.dumps(test))
    return folder


def test_test_sessions_are_rebuilt_from_consecutive_prefixes(tmp_path):
    assert read_benchmark(write(tmp_path)).test.sessions.tolist() == [0, 0, 1, 2]


def test_the_test_file_is_the_holdout_and_the_view_is_the_papers(tmp_path):
    model = starhop.train(write(tmp_path), "sequential-rules")
    result = starhop.evaluate(model, tmp_path, k=1)
    assert (model.facts.view, runtime_of(model).items.ids) == ("papers", ["10", "20", "30"])
    assert (result["examples"], result["recall@1"], result["unseen_targets"]) == (4, 75, 1)
    with pytest.raises(LogError, match="test file is its holdout"):
        starhop.train(tmp_path, holdout="10%")


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(LogError, match="names the code"):
        read_benchmark(write(tmp_path, train=[MakesAFolder()]))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"train": [["a"]]}, "whole-number"),
        ({"train": [[1], []]}, "none of them empty"),
        ({"train": [[2**40]]}, "below 2"),
        ({"train": [list(range(999))] * 999}, "limit"),
        ({"test": [[1]]}, "a pair"),
        ({"test": ([[1], [2]], [3])}, "2 prefixes but 1"),
    ],
)
def test_other_contents_are_refused(tmp_path, files, words):
    with pytest.raises(LogError, match=words):
        read_benchmark(write(tmp_path, **files))
