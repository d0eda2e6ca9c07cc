"""What the own-data page stores of a table, and which answers a reopened file gets."""

import json
from uuid import uuid4

import pytest
from support.sections import get_view, make_answer_events, make_drafts, make_press
from support.tables import parse_pasted_options

from rater.pages.own import sources

OUTINGS = "name,price,email\nAquarium,12,a@x.example\nBeach,3,b@x.example\nCastle,15,c@x.example\n"
STREAM = "own-file:options.csv"


class FakePage:
    """Opens files and stores draft updates as static/pages/own.js does."""

    def __init__(self, directory):
        self.directory, self.log, self.client_context = directory, [], {}

    def get_view(self, section="own.question"):
        question_view = get_view("own.question", self.log, client_context=self.client_context)
        for name, text in question_view["draft_updates"]:
            self.set_draft(name, text)
        return get_view(section, self.log, client_context=self.client_context)

    def set_draft(self, name, text):
        self.log = [event for event in self.log if event.get("name") != name] + make_drafts(
            {name: text}
        )

    def open_file(self, text):
        file = {"id": uuid4().hex, "name": "options.csv", "size": len(text)}
        (self.directory / file["id"]).write_bytes(text.encode())
        self.client_context = {"files": json.dumps({"options": file})}
        self.log.append(make_press("own-tables", "open", file["name"]))
        return self.get_view()

    def add_answers(self, answer_count):
        queue = self.get_view()["queue"]
        ratings = [(a, b, 1) for a, b in queue["pairs"][:answer_count]]
        self.log += make_answer_events(ratings, queue["stream"])

    def reload(self):
        self.client_context = {}
        return self.get_view()

    def select_tab(self, title):
        [tab] = [tab for tab in self.get_view()["tabs"] if tab["title"] == title]
        self.log.append(make_press("own-tables", tab["button"], tab["arg"]))
        return self.get_view()


def get_answer_count(view):
    return view["statuses"][0]["answer_count"]


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "FILE_DIRECTORY", str(tmp_path))
    return FakePage(tmp_path)


def test_only_names_and_features_in_use_are_stored(page):
    page.open_file("Private title\nname,price,phone,email\nZoo,12,5550101,a@x\nPark,3,5550102,b@x")
    phone_menu = page.get_view("own.options")["preview"]["columns"][2]
    page.log.append(make_press(phone_menu["on"], phone_menu["button"], ""))
    page.add_answers(2)
    expected_scores = page.get_view("own.results.preferences")["results"]["groups"]
    page.reload()
    assert page.get_view("own.results.preferences")["results"]["groups"] == expected_scores
    stored_text = " ".join(event.get("text", "") for event in page.log)
    assert not [text for text in ("Private", "555", "@x") if text in stored_text]


@pytest.mark.parametrize(
    "text",
    [
        "name,notes\n" + "".join(f"option {n},{'x' * 2430}\n" for n in range(100)),
        "name\n" + "".join(f"option {n} {'x' * 2430}\n" for n in range(100)),
    ],
    ids=["long unused column", "long names"],
)
def test_file_of_243_kb_survives_a_reload(page, text):
    expected_queue = page.open_file(text)["queue"]
    assert page.reload()["queue"] == expected_queue
    assert expected_queue["pairs"]


def test_whole_file_snapshot_is_reduced_using_its_stored_overrides(page):
    page.open_file(OUTINGS)
    price_menu = page.get_view("own.options")["preview"]["columns"][1]
    page.log = [
        make_press("own-tables", "show", STREAM),
        make_press(price_menu["on"], price_menu["button"], ""),
        *make_drafts({STREAM: json.dumps([OUTINGS, "text", 1, ""])}),
        *make_answer_events([("Beach", "Castle", 1)], STREAM),
        *make_drafts(
            {"own-file:unreadable.csv": json.dumps(["name,email\nx,a@x.example", "text", 1, ""])}
        ),
    ]
    assert get_answer_count(page.reload()) == 1
    assert page.get_view("own.options")["summary"] == "There are 3 options."
    assert ".example" not in json.dumps(page.log)


@pytest.mark.parametrize("was_closed", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        OUTINGS.replace("12", "14"),
        OUTINGS.replace("price", "cost"),
        OUTINGS.replace("Aquarium", "Aquariums").replace("Castle", "Castles"),
        OUTINGS + "".join(f"Trip {n},{n},\n" for n in range(9)),
        "name\nAquarium\nBeach\nCastle",
    ],
)
def test_corrected_file_keeps_its_answers(page, text, was_closed):
    page.open_file(OUTINGS)
    page.add_answers(3)
    page.reload()
    if was_closed:
        page.set_draft(STREAM, "")
    assert page.open_file("name,price\nBeach,free\nCastle,2")["is_unreadable"]
    view = page.open_file(text)
    assert get_answer_count(view) == 3
    assert [tab["title"] for tab in view["tabs"]] == ["The snacks", "options.csv"]


@pytest.mark.parametrize(
    "text",
    [
        "name,price\nTea,1\nCola,2",
        "name,price\nBeach,1\nTrain,2\nBall,3\nDoll,4",
        "name,pages\nAquarium,310\nBeach,120\nCastle,95",
    ],
)
def test_different_file_with_the_same_name_has_separate_answers(page, text):
    page.open_file(OUTINGS)
    page.add_answers(3)
    view = page.open_file(text)
    assert (get_answer_count(view), view["unmatched_note"]) == (0, None)
    assert view["stream"] not in [event.get("on") for event in page.log]  # nothing to undo
    page.add_answers(1)
    assert get_answer_count(page.reload()) == 1
    assert get_answer_count(page.select_tab("options.csv")) == 3
    assert get_answer_count(page.select_tab("options.csv (2)")) == 1
    assert get_answer_count(page.open_file(OUTINGS)) == 3
    assert get_answer_count(page.open_file(text)) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"version": 3},
        {"names": ["a", "A"]},
        {"names": [1, 2]},
        {"values": [[1], []]},
        {"values": 5},
    ],
)
def test_damaged_snapshot_is_reported(page, change):
    snapshot = {"version": 2, "names": ["a", "b"], "features": ["x"], "values": [[1], [2]]}
    page.log = [
        make_press("own-tables", "show", STREAM),
        *make_drafts({STREAM: json.dumps(snapshot | change)}),
    ]
    assert "options.csv is damaged" in page.get_view("own.options")["error"]


@pytest.mark.parametrize(
    "text",
    [
        OUTINGS,
        "Nom;Prix;Note;email\n=Crème;1,5;-2;a@x.example\nThé, vert;2,125;1000;b@x.example",
        'name,email\n"Paris, France",a@x.example\n"Rome, Italy",b@x.example',
    ],
)
def test_reduced_typed_table_has_the_same_options(page, text):
    page.set_draft("table", text)
    page.get_view()
    reduced_text = page.log[-1]["text"]
    assert ".example" not in reduced_text
    assert parse_pasted_options(reduced_text)[:3] == parse_pasted_options(text)[:3]
    page.set_draft("table", "Tea\nCoffee")
    page.get_view()
    assert (page.log[-1]["name"], page.log[-1]["text"]) == ("own-reduced-table", "")
