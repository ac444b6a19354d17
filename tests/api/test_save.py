"""What training over a model, a change of stock and a rollback keep."""

import errno
import itertools
import json
import os
import shutil
import sys

import pandas as pd
import pytest

import starhop
from starhop.errors import ModelFolderError
from starhop.store.write import held_manifests
from starhop.testing.logs import RING, log_of, ring_sessions
from tests.builders import ids, part, write_csv

LOG = log_of(ring_sessions(800))
ITEMS = pd.DataFrame(
    {"id": RING, "title": [f"No. {n}" for n in range(60)], "price": 5, "availability": "yes"}
)
COUNTING = "--model", "sequential-rules"


def stock(*sold_out):
    return ITEMS.assign(availability=["no" if item in sold_out else "yes" for item in RING])


def sold_out(folder):
    return set(RING) - set(ids(starhop.load(folder).recommend([], 100)))


def clicks(folder):
    return starhop.load(folder).facts.trained.clicks


@pytest.fixture(scope="module")
def first():
    return starhop.train(part(LOG, 0, 600), "sequential-rules", items=ITEMS)


@pytest.fixture
def folder(first, tmp_path):
    first.save(tmp_path / "model")
    return tmp_path / "model"


def test_training_over_a_model_keeps_it_and_its_catalogue(cli, first, folder, tmp_path):
    log = write_csv(tmp_path / "log.csv", LOG)
    assert "carried over" in cli("train", log, "-o", folder, *COUNTING)[1]
    assert (clicks(folder), starhop.load(folder).title(RING[3])) == (len(LOG.sessions.clicks), "No. 3")
    starhop.rollback(folder)
    assert starhop.load(folder).facts == first.facts
    starhop.train(LOG, "item-knn").save(folder)
    assert starhop.load(folder).title(RING[3]) == "No. 3"


def test_no_items_drops_the_catalogue_and_rollbacks_go_to_and_fro(cli, folder, tmp_path):
    assert cli("train", write_csv(tmp_path / "log.csv", LOG), "-o", folder, *COUNTING, "--no-items")[0] == 0
    titles = []
    for _ in range(3):
        titles.append(starhop.load(folder).title(RING[3]))
        starhop.rollback(folder)
    assert titles == [None, "No. 3", None]


def test_a_catalogue_of_other_items_is_not_dropped_in_silence(cli, folder, tmp_path):
    other = log_of([[f"sku {item}" for item in session] for session in ring_sessions()])
    status, _, err = cli("train", write_csv(tmp_path / "log.csv", other), "-o", folder, *COUNTING)
    assert (status, "--no-items" in err) == (2, True)


def test_a_log_that_was_cut_short_is_refused_until_forced(cli, first, folder, tmp_path):
    command = "train", write_csv(tmp_path / "cut.csv", part(LOG, 0, 100)), "-o", folder, *COUNTING
    status, _, err = cli(*command)
    assert (status, "--force" in err, clicks(folder)) == (2, True, first.facts.trained.clicks)
    with pytest.raises(ModelFolderError, match="under a fifth"):
        starhop.train(part(LOG, 0, 100), "item-knn").save(folder)
    assert cli(*command, "--force")[0] == 0
    assert clicks(folder) < 400


def test_stock_is_no_part_of_the_history(first, folder):
    starhop.update(folder, part(LOG, 600)).save(folder)
    starhop.update(folder, items=stock(RING[1])).save(folder)
    starhop.load(folder).save(folder)
    newest = starhop.load(folder).version
    starhop.rollback(folder)
    assert (clicks(folder), sold_out(folder)) == (first.facts.trained.clicks, {RING[1]})
    assert starhop.rollback(folder) == newest


@pytest.mark.parametrize("stock_first", [True, False])
@pytest.mark.parametrize("nightly_items", [None, stock(RING[2])])
def test_a_nightly_update_and_a_change_of_stock_that_overlap_both_hold(folder, stock_first, nightly_items):
    old = starhop.load(folder)
    updates = [
        starhop.update(old, part(LOG, 600), items=nightly_items),
        starhop.update(old, items=stock(RING[1])),
    ]
    for model in updates[::-1] if stock_first else updates:
        model.save(folder, replaces=old.version)
    assert clicks(folder) == len(LOG.sessions.clicks)
    assert sold_out(folder) == {RING[1]} | (set() if nightly_items is None else {RING[2]})
    starhop.rollback(folder)
    assert clicks(folder) == old.facts.trained.clicks


def test_stock_that_changes_during_training_holds(folder):
    trained = starhop.train(LOG, "item-knn", over=folder)
    starhop.update(folder, items=stock(RING[1])).save(folder)
    trained.save(folder)
    assert sold_out(folder) == {RING[1]}


def test_a_model_in_memory_can_bring_an_item_back(folder):
    model = starhop.update(folder, items=stock(RING[1]))
    model.save(folder)
    starhop.update(model, items=stock()).save(folder)
    assert sold_out(folder) == set()


def test_a_damaged_model_does_not_take_the_place_of_a_good_previous_one(first, folder):
    good = set(folder.glob("arrays-*"))
    starhop.update(folder, part(LOG, 600)).save(folder)
    (set(folder.glob("arrays-*")) - good).pop().write_bytes(b"half")
    starhop.train(LOG, "item-knn").save(folder)
    starhop.rollback(folder)
    assert starhop.load(folder).facts == first.facts


def test_a_mapped_file_is_never_replaced_and_may_refuse_to_go(folder, monkeypatch):
    """As on Windows, while a server has the model open."""
    mapped = set(map(str, folder.glob("*-*")))

    def guarded(call):
        def checked(*paths, **options):
            if mapped & set(map(str, paths)):
                raise PermissionError(errno.EACCES, "The file is in use")
            return call(*paths, **options)

        return checked

    for name in "replace", "unlink":
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    starhop.update(folder, items=stock(RING[1])).save(folder)
    for end in 700, 800:
        starhop.update(folder, part(LOG, 600, end)).save(folder)
    assert (clicks(folder), sold_out(folder)) == (len(LOG.sessions.clicks), {RING[1]})


class Stopper:
    """Stops the program at one of the file operations in a folder. After a kill, no later one happens."""

    folder = None

    def __call__(self, event, arguments):
        is_operation = event in ("open", "os.rename", "os.remove", "os.chmod", "os.utime", "os.mkdir")
        if self.folder and is_operation and str(arguments[0]).startswith(self.folder):
            self.left -= 1
            if self.left == 0 or (self.left < 0 and self.failure is SystemExit):
                raise self.failure


@pytest.fixture(scope="module")
def stopper():
    sys.addaudithook(hook := Stopper())
    return hook


@pytest.mark.parametrize("failure", [SystemExit, KeyboardInterrupt, OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("change", ["update", "stock", "rollback"])
def test_stopping_at_each_file_operation_leaves_all_as_before_or_all_as_after(
    folder, stopper, failure, change
):
    starhop.update(folder, part(LOG, 600, 700)).save(folder)
    starhop.update(folder, items=stock(RING[1])).save(folder)
    model = starhop.update(folder, part(LOG, 700) if change == "update" else None, items=stock(RING[2]))
    act = starhop.rollback if change == "rollback" else model.save

    def state(place):
        manifests = [json.dumps(one.as_stored()) for one in held_manifests(place)]
        unsold = sold_out(place)
        starhop.rollback(place)  # It checks the previous model's files.
        return str([manifests, unsold])

    states = []
    for step in itertools.count(1):
        copy = shutil.copytree(folder, folder.with_name(f"copy {step}"))
        stopper.folder, stopper.left, stopper.failure = str(copy), step, failure
        try:
            act(copy)
        except (SystemExit, KeyboardInterrupt, ModelFolderError):
            pass
        finally:
            stopper.folder = None
        states.append(state(copy))
        assert len(list(copy.iterdir())) <= 8  # The rollback has cleared what was left.
        if stopper.left > 0:
            break
    assert len(states) > 10
    assert len(set(states)) == 2
    assert set(states) == {state(folder), states[-1]}
