import json
import shutil

import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st

import starhop
from starhop.api.model import runtime_of
from starhop.serving import schemas
from starhop.serving.app import create_app

VISIT = ["Rustic Tent", "Rustic Sleeping Bag"]
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client(shop_folder):
    return TestClient(create_app(shop_folder))


@pytest.fixture(scope="module")
def model(shop_folder):
    return starhop.load(shop_folder)


@pytest.mark.parametrize(
    "question",
    [
        {"clicks": VISIT},
        {"clicks": []},
        {"clicks": ["gone", *VISIT], "k": 200, "repeats": True, "exclude": ["Rustic Camping Mat"]},
        {"clicks": VISIT, "only": ["Slim Desk", "Retro Kettle", "gone"]},
    ],
)
def test_one_answer_in_python_over_http_and_in_a_batch(client, model, question):
    expected = {**model.recommend(**question).as_dict(), "version": model.version}
    assert client.post("/recommend", json=question).json() == expected
    batch = client.post("/recommend/batch", json={"requests": [{"clicks": ["Slim Desk"]}, question]}).json()
    assert schemas.BatchResponse(**batch).version == model.version
    assert batch["results"][1] == expected


def test_an_explained_answer_fits_its_schema(client):
    answer = schemas.ListResponse(**client.post("/recommend", json={"clicks": VISIT, "explain": True}).json())
    assert all(item.reasons for item in answer.items)
    assert [click.id for click in answer.clicks] == VISIT


def test_integer_ids_are_their_text(ring_model, tmp_path):
    ring_model.save(tmp_path)
    client = TestClient(create_app(tmp_path))
    answers = [
        client.post("/recommend", json={"clicks": ids[:2], "exclude": ids[2:]}).json()
        for ids in ([7, 2**70, 0], ["7", str(2**70), "0"])
    ]
    assert answers[0] == answers[1]
    assert (answers[0]["unknown"], answers[0]["fallback"]) == ([str(2**70)], False)


def test_similar_items_are_the_nearest_vectors(client, model):
    vectors = runtime_of(model).predictor.scorer.item_vectors.vectors()
    nearest = np.argsort(-vectors @ vectors[runtime_of(model).items.ids.index("Rustic Tent")])[1:4]
    answer = client.get("/similar", params={"item": "Rustic Tent", "k": 3}).json()
    assert [item["id"] for item in answer["items"]] == [runtime_of(model).items.ids[row] for row in nearest]
    assert client.get("/similar", params={"item": "gone"}).json()["fallback"]


def test_facts_search_and_openapi(client, model):
    assert client.get("/health").json() == {"status": "ok", "version": model.version}
    facts = client.get("/model").json()
    assert (facts["model"], facts["cutoff"][:10], "reading" in facts) == ("starhop", "2026-03-26", False)
    assert client.get("/items", params={"q": "tent RUS"}).json() == {"items": ["Rustic Tent"]}
    assert {"/recommend", "/recommend/batch", "/similar", "/metrics"} <= set(
        client.get("/openapi.json").json()["paths"]
    )


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("/recommend", {"clicks": ["a"] * 501}, "clicks: List should have at most 500"),
        ("/recommend", {"clicks": [], "k": 501}, "k: Input should be less than or equal to 500"),
        ("/recommend", {"clicks": ["a" * 2049]}, "at most 2048"),
        ("/recommend", {"clicks": [], "only": [1] * 50_001}, "at most 50000"),
        ("/recommend/batch", {"requests": [{"clicks": []}] * 101}, "at most 100"),
        ("/recommend", {"clicks": [7.5]}, "clicks.0"),
        ("/recommend", {"clicks": [True]}, "clicks.0"),
        ("/recommend", {"clicks": "mug"}, "valid list"),
        ("/recommend", {"clicks": [], "exlude": []}, "exlude"),
    ],
)
def test_a_bad_request_names_the_field_and_the_limit(client, path, body, words):
    response = client.post(path, json=body)
    assert response.status_code == 422
    assert words in response.json()["detail"]


@pytest.mark.parametrize(
    "content", [b" " * 1_000_001, iter([b" " * 600_000] * 2)], ids=["declared", "chunked"]
)
def test_a_body_past_the_limit_is_refused(client, content):
    response = client.post("/recommend", content=content, headers=JSON)
    assert (response.status_code, "1,000,000 bytes" in response.text) == (413, True)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"{",
        b"\xff",
        b"[" * 200_000,
        b'{"clicks": [NaN]}',
        b'{"clicks": ["\\ud800"]}',
        b'{"\\ud800": 1}',
        b'{"clicks": [%s]}' % (b"9" * 5000),
    ],
    ids=lambda content: str(content[:20]),
)
def test_malformed_json_is_the_callers_fault(client, content):
    assert client.post("/recommend", content=content, headers=JSON).status_code in (400, 422)


def test_a_forgotten_content_type_is_named(client):
    assert (
        "Content-Type"
        in client.post("/recommend", content=b'{"clicks": []}', headers={"Content-Type": "text/plain"}).text
    )


IDS = st.lists(st.sampled_from(VISIT) | st.text(max_size=3) | st.integers(), max_size=4)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.fixed_dictionaries(
        {"clicks": IDS},
        optional={
            "k": st.integers(1, 500),
            "repeats": st.booleans(),
            "exclude": IDS,
            "only": IDS,
            "explain": st.booleans(),
        },
    )
)
def test_any_valid_request_gets_distinct_allowed_items_as_strict_json(client, question):
    response = client.post("/recommend", json=question)
    listed = [item["id"] for item in json.loads(response.text, parse_constant=pytest.fail)["items"]]
    assert len(set(listed)) == len(listed) <= question.get("k", 10)
    assert set(listed) <= set(question.get("only", listed)) - set(question.get("exclude", []))


def test_the_token_guards_all_that_tells_of_the_model(shop_folder):
    client = TestClient(create_app(shop_folder, token="s3cret"))
    for path in "/model", "/items", "/metrics", "/similar?item=a":
        sent = [
            {},
            {"Authorization": "Bearer wrong"},
            {"Authorization": b"Bearer \xe9"},
            {"Authorization": "bearer s3cret"},
        ]
        assert [client.get(path, headers=headers).status_code for headers in sent] == [401, 401, 401, 200]
    assert client.post("/recommend", json={"clicks": []}).status_code == 401
    assert [client.get(path).status_code for path in ("/health", "/")] == [200, 200]
    assert client.get("/openapi.json").json()["paths"]["/recommend"]["post"]["security"] == [{"token": []}]


def test_only_allowed_origins_may_call_from_a_browser(client, shop_folder):
    def allowed(client, origin):
        asks = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization,content-type",
        }
        response = client.options("/recommend", headers={"Origin": origin, **asks})
        return response.is_success and response.headers["Access-Control-Allow-Origin"] == origin

    guarded = TestClient(create_app(shop_folder, token="s3cret", origins=["https://shop.example"]))
    assert allowed(guarded, "https://shop.example")
    assert not allowed(guarded, "https://other.example")
    assert not allowed(client, "https://shop.example")


def test_a_damaged_model_is_logged_and_the_old_one_serves_until_the_copy_is_whole(
    folder, ring_model, tmp_path, caplog
):
    app = create_app(folder)
    client, watcher = TestClient(app), app.state.watcher
    before = client.post("/recommend", json={"clicks": VISIT}).json()
    ring_model.save(tmp_path / "new")
    shutil.rmtree(folder)
    watcher.refresh()
    shutil.copytree(tmp_path / "new", folder, ignore=shutil.ignore_patterns("arrays-*"))
    watcher.refresh()
    watcher.refresh()
    assert client.post("/recommend", json={"clicks": VISIT}).json() == before
    assert caplog.text.count("is missing") == 1
    shutil.copy(next((tmp_path / "new").glob("arrays-*")), folder)
    watcher.refresh()
    assert client.get("/health").json()["version"] == starhop.load(tmp_path / "new").version
    assert 'starhop_reloads_total{outcome="refused"} 2.0' in client.get("/metrics").text
