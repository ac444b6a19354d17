"""Every kind of list over HTTP, placements, and what the public may do."""

import time
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

import starhop
from starhop.live.journal.places import open_journal
from starhop.serving import schemas
from starhop.serving.app import create_app
from starhop.serving.public_events import MOST_SESSION_EVENTS
from tests.builders import ids

TENT = "Rustic Tent"
RULES = {"fields": ["price"], "where": {"price": {"max": 150}}, "pin": [{"id": "Slim Apron", "position": 2}]}
PLACEMENTS = '[home]\nk = 3\nfields = ["price"]\n\n[similar]\nkind = "similar"\n'


@pytest.fixture(scope="module")
def model(full_folder):
    return starhop.load(full_folder)


@pytest.fixture(scope="module")
def frozen(full_folder):
    return TestClient(create_app(full_folder))


@pytest.fixture
def placements(tmp_path):
    (tmp_path / "placements.toml").write_text(PLACEMENTS)
    return tmp_path / "placements.toml"


@pytest.fixture
def serve(full_folder, placements, tmp_path):
    def serve(folder=full_folder, **options):
        journal = str(tmp_path / "journal.db")
        return TestClient(create_app(folder, journal=journal, placements=str(placements), **options))

    return serve


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored(tmp_path, kind):
    with open_journal(tmp_path / "journal.db") as journal:
        return [entry.body for entry in journal.entries() if entry.kind == kind]


@pytest.mark.parametrize("explain", [False, True])
@pytest.mark.parametrize(
    ("kind", "asked"),
    [
        ("recommend", {"clicks": [TENT]}),
        ("rank", {"clicks": [TENT], "items": ["Slim Desk", "gone", 7, "Slim Apron", TENT], "blend": 0.2}),
        ("similar", {"item": TENT, "k": 4}),
        ("together", {"items": [TENT, "gone"]}),
        ("trending", {"clicks": [TENT]}),
        ("popular", {}),
    ],
)
def test_http_answers_as_python_does(frozen, model, kind, asked, explain):
    asked = {**asked, **RULES, "explain": explain}
    answer = frozen.post(f"/{kind}", json=asked).raise_for_status().json()
    assert schemas.ListResponse(**answer).items
    expected = {**getattr(model, kind)(**asked).as_dict(), "version": model.version}
    assert {key: value for key, value in answer.items() if key != "titles"} == expected


def test_queries_take_the_flat_rules(frozen, model):
    query = {"k": 3, "brands": ["Slim", "Urban"], "fields": ["price"], "diversity": 0.5}
    assert frozen.get("/trending", params=query).json()["items"] == model.trending(**query).as_dict()["items"]
    found = frozen.get("/items", params={"q": "tént", "k": 3, "offset": 6, "fields": "price"}).json()
    assert found["items"] == list(found["fields"]) == model.search("tent")[6:8]


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("/rank", {"clicks": [], "items": [1] * (schemas.MAX_RANKED + 1)}, "body.items"),
        ("/rank", {"session": "s", "items": [1]}, "--journal"),
        ("/together", {"items": [TENT], "where": {"price": {"min": "low"}}}, "body.where.price.min"),
        ("/trending", {"fields": ["colour"]}, "no column 'colour'"),
    ],
)
def test_mistakes_are_named(frozen, path, body, words):
    answer = frozen.post(path, json=body)
    assert (answer.status_code, words in answer.json()["detail"]) == (422, True)


def test_the_journal_records_what_a_session_was_shown(serve, model, tmp_path):
    with serve() as client:
        answer = client.get("/placements/home", params={"clicks": [TENT], "session": "s"}).json()
        client.get("/placements/home", params={"clicks": [TENT]})
        plain = client.post("/similar", json={"item": TENT, "session": "s"}).json()
        listed = ids(model.recommend([TENT], 3))
        assert [item.id for item in schemas.PlacementResponse(**answer).items] == listed
        eventually(lambda: client.get("/shown").json()["lists"] == 2)
        most = client.get("/shown", params={"placement": "home"}).json()["items"]
        assert {item["id"] for item in most} == set(listed)
        assert client.get("/placements/gone").status_code == 404
    first, second = stored(tmp_path, "list")
    assert (first["list"], first["items"], first["placement"]) == (answer["list"], listed, "home")
    assert (second["list"], second["placement"]) == (plain["list"], "/similar")


def test_the_file_is_read_again_and_a_bad_one_changes_nothing(serve, placements):
    with serve() as client:
        for bad, words in ("[home\n", "not TOML"), ('[home]\nfields = ["colour"]', "colour"):
            placements.write_text(bad)
            eventually(lambda words=words: words in (client.get("/placements").json()["problem"] or ""))
            assert len(client.get("/placements/home").json()["items"]) == 3
        placements.write_text("[home]\nk = 5")
        eventually(lambda: len(client.get("/placements/home").json()["items"]) == 5)
        assert client.get("/placements").json() == {"placements": {"home": {"k": 5}}, "problem": None}


@pytest.mark.parametrize(
    ("options", "words"), [(["--public"], "--placements"), (["--placements=x"], "Cannot read")]
)
def test_a_server_does_not_start_without_its_placements(cli, full_folder, options, words):
    status, _, err = cli("serve", full_folder, *options)
    assert (status, words in err) == (2, True)


@pytest.mark.parametrize("token", [None, "s3cret"])
def test_the_public_reaches_only_placements_and_events(serve, token):
    with serve(public=True, token=token) as client:
        routes = {(method, path) for path, own in client.app.openapi()["paths"].items() for method in own}
        reached = {
            (method, path)
            for method, path in routes
            if client.request(method, path.replace("{name}", "home")).status_code not in (401, 404)
        }
        assert reached == {("get", "/placements/{name}"), ("post", "/events"), ("get", "/health")}
        answer = client.get("/placements/home", params={"clicks": TENT}, headers={"Origin": "http://a.test"})
        assert answer.headers["Access-Control-Allow-Origin"] == "*"
        assert answer.json().keys() == {"placement", "list", "items"}
        assert [(*item, *item["fields"]) for item in answer.json()["items"]] == [
            ("id", "fields", "price")
        ] * 3
        assert client.get("/placements/home?explain=true").status_code == 403
        assert client.get("/placements/home?fields=brand&k=500").status_code == 422
        if token:
            own = client.get("/placements/home?explain=true", headers={"Authorization": f"Bearer {token}"})
            assert own.json()["items"][0]["reasons"]


def test_public_events_get_the_servers_clock_and_a_limit(serve, tmp_path):
    def send(session, count, **fields):
        return client.post("/events", json={"events": [{"session": session, "item": TENT, **fields}] * count})

    with serve(public=True) as client:
        began = datetime.now(UTC).timestamp()
        assert [send(name, 2, id="1", time="2020-01-01").json()["accepted"] for name in "ab"] == [1, 1]
        assert send("busy", MOST_SESSION_EVENTS).status_code == 200
        refused = send("busy", 1)
        assert (refused.status_code, int(refused.headers["Retry-After"]) > 3000) == (429, True)
        assert send("calm", 1).status_code == 200
    events = stored(tmp_path, "event")
    assert len(events) == MOST_SESSION_EVENTS + 3
    assert min(event["time"] for event in events) >= began * 1e6


def test_without_a_catalogue_the_public_cannot_add_an_item(serve, shop_folder, placements):
    placements.write_text("[home]")
    with serve(shop_folder, public=True) as client:
        answer = client.post("/events", json={"events": [{"session": "s", "item": "Buy spam"}]})
    assert (answer.status_code, "events.0.item" in answer.json()["detail"]) == (422, True)
