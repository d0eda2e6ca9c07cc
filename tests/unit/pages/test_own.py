"""The own-data page's views."""

import json
import random
from uuid import uuid4

import pytest
from support.samples import LLMFAO, needs_llmfao
from support.sections import get_view, make_answer_events, make_event, make_press, request_sections
from support.tables import SAMPLE_DIRECTORY, load_dataset, parse_pasted_options

from rater.pages.own import sources
from rater.pages.own.preview import ANSWER_ROLES
from rater.pages.own.table_registry import SNACKS_STREAM, TYPED_STREAM, format_snack_table
from rater.tables.layouts import ROLES

FILMS = "film,minutes\nCars,117\nCoco,105\nSoul,100\nToy Story 2,92\nRatatouille,111"


@pytest.fixture
def write_files(tmp_path, monkeypatch):
    """Return a function that writes files as the worker does, and returns the client context."""
    monkeypatch.setattr(sources, "FILE_DIRECTORY", str(tmp_path))

    def write(**contents_by_picker):
        files = {}
        for picker, content in contents_by_picker.items():
            files[picker] = {"id": uuid4().hex, "name": f"{picker}.csv", "size": len(content)}
            (tmp_path / files[picker]["id"]).write_bytes(content)
        return {"files": json.dumps(files)}

    return write


def answer_all_questions(table, choose):
    log, controls = [], {"table": table}
    while not (view := get_view("own.results.preferences", log, controls=controls))["results"]:
        queue = get_view("own.question", log, controls=controls)["queue"]
        a, b = queue["pairs"][0]
        log.append(make_event(queue["stream"], "answer", a=a, b=b, chose=choose(a, b)))
    return log, view


def get_answer_count(log, table="", **controls):
    view = get_view("own.question", log, controls={"table": table, **controls})
    return view["statuses"][0]["answer_count"]


def select_table(stream):
    return make_press("own-tables", "show", stream)


def select_menu_entry(menu, value):
    assert value in dict(menu["entries"])
    return make_press(menu["on"], menu["button"], value)


def get_ranking(results):
    return [bar["label"] for group in results["groups"] for bar in group["bars"]]


def test_schedule_has_20_training_questions_with_one_repeat_and_5_held_out_pairs():
    options = parse_pasted_options(format_snack_table())
    price = {name: row[0] for name, row in zip(options.names, options.values, strict=True)}
    log, preferences = answer_all_questions("", lambda a, b: int(price[a] < price[b]))
    pairs = [frozenset((e["a"], e["b"])) for e in log]
    assert (len(pairs), len(set(pairs[:20])), len(set(pairs))) == (25, 19, 24)
    assert "answered the same" in preferences["verdict"]
    assert sum(prediction["is_correct"] for prediction in preferences["predictions"]) >= 4
    assert "less “price (pence)”" in preferences["results"]["headline"]
    assert (
        preferences["results"]["feature_effects"][0]["title"]
        == "price (pence): less is better, fairly sure."
    )
    exported_csv = get_view("own.question.export", log)["csv"]
    assert sum(load_dataset(exported_csv.encode()).answers.values()) == 25


@pytest.mark.parametrize("option_count", [2, 3, 4, 7, 60])
def test_initial_queue_matches_the_questions_asked_for_any_option_count(option_count):
    table = "\n".join(f"thing {n}" for n in range(option_count))
    log, preferences = answer_all_questions(table, lambda *_: 1)
    assert len(get_ranking(preferences["results"])) == option_count
    assert "differently" in preferences["verdict"]
    pairs = get_view("own.question", controls={"table": table})["queue"]["pairs"]
    assert [[e["a"], e["b"]] for e in log] == pairs[: len(log)]


def test_queue_starts_at_the_last_active_answer_that_has_an_index():
    log = make_answer_events([("Apple", "Crisps", 1)] * 3, SNACKS_STREAM)
    log.append(make_event(SNACKS_STREAM, "undo", arg=log[-1]["id"]))
    log.append(make_event(SNACKS_STREAM, "answer", a="Apple", b="Banana", chose=1))
    assert (get_view("own.question", log)["queue"]["start"], get_answer_count(log)) == (2, 3)


def test_each_table_has_its_own_answers_undo_and_reset(write_files):
    """The model is a stack of (event id, answer count) per table. All have the same options."""
    rng, log = random.Random(0), []
    client_context, controls = (
        write_files(options=format_snack_table().encode()),
        {"table": format_snack_table()},
    )
    stacks = {
        stream: [(None, 0)] for stream in (SNACKS_STREAM, TYPED_STREAM, "own-file:options.csv")
    }
    for _ in range(120):
        stream = rng.choice(list(stacks))
        log.append(select_table(stream))
        view, stack = get_view("own.question", log, (), controls, client_context), stacks[stream]
        (a, b), (last_id, answer_count) = view["queue"]["pairs"][0], stack[-1]
        assert (view["stream"], view["statuses"][0]["answer_count"]) == (stream, answer_count)
        event_type = rng.choice(["answer", "answer", "answer", "undo", "reset"])
        if event_type != "undo":
            log.append(make_event(stream, event_type, a=a, b=b, chose=1))
            stack.append((log[-1]["id"], answer_count + 1 if event_type == "answer" else 0))
        elif last_id:
            log.append(make_event(stream, "undo", arg=last_id))
            stack.pop()


def test_version_1_stream_is_split_between_the_snacks_and_the_typed_table():
    ratings = [("Apple", "Crisps", 1), ("Cars", "Coco", 0), ("Soul", "Cars", 1)]
    log, select_snacks = make_answer_events(ratings, "own"), select_table(SNACKS_STREAM)
    assert (get_answer_count(log), get_answer_count(log, FILMS)) == (1, 2)
    assert get_answer_count([*log, select_snacks], FILMS) == 1
    assert not get_view("own.question", log, controls={"table": FILMS})["unmatched_note"]
    assert not get_view("own.question", log)["unmatched_note"]
    table = format_snack_table() + "Pear, 30, 6, 9"  # the first answer now belongs to both tables
    undo, reset = (
        make_event(TYPED_STREAM, "undo", arg=log[0]["id"]),
        make_event(TYPED_STREAM, "reset"),
    )
    assert (get_answer_count(log, table), get_answer_count([*log, undo], table)) == (1, 0)
    assert get_answer_count([*log, undo, reset, select_snacks], table) == 1
    for stream, expected_counts in ((SNACKS_STREAM, [1, 0]), ("own", [0, 0])):
        undone = [*log, make_event(stream, "undo", arg=log[0]["id"])]
        counts = [get_answer_count(undone + extra, table) for extra in ([], [select_snacks])]
        assert counts == expected_counts


def test_answers_survive_an_edit_to_the_snacks():
    log, _ = answer_all_questions("", lambda *_: 1)
    edited_text = format_snack_table().replace("Doughnut", "Donut") + "Pear, 30, 6, 9"
    assert get_answer_count(log, **{"own-snack-table": edited_text}) == 25


def test_respelled_option_keeps_its_answers():
    log, _ = answer_all_questions(
        FILMS.replace("Ratatouille", "Ratatooie"), lambda a, b: int(a < b)
    )
    assert get_answer_count(log, FILMS) == len(log)
    assert "Ratatooie" not in get_view("own.question.export", log, controls={"table": FILMS})["csv"]
    [menu] = get_view("own.options", log, controls={"table": FILMS})["rename_menus"]
    assert menu["value"] == "ratatouille"
    assert get_answer_count([*log, select_menu_entry(menu, "")], FILMS) < len(log)


@pytest.mark.parametrize("new_name", ["Toy Story 3", "Woody"])
def test_ambiguous_rename_leaves_answers_unmatched_until_the_user_chooses(new_name):
    log, _ = answer_all_questions(FILMS, lambda *_: 1)
    controls = {"table": FILMS.replace("Toy Story 2", new_name)}
    unmatched_count = sum("Toy Story 2" in (e["a"], e["b"]) for e in log)
    note = get_view("own.question", log, controls=controls)["unmatched_note"]
    assert note.startswith(f"{unmatched_count} answers are set")
    [menu] = get_view("own.options", log, controls=controls)["rename_menus"]
    assert get_answer_count([*log, select_menu_entry(menu, new_name.lower())], **controls) == len(
        log
    )


def test_removed_option_is_not_matched_to_a_similar_existing_one():
    log = make_answer_events([("Colas", "Tea", 1), ("Cola", "Tea", 1)], TYPED_STREAM)
    assert get_answer_count(log, "Colas\nTea") == 1


@pytest.mark.parametrize("name", ["sheet-options.xlsx", "sheet-options.csv"])
def test_snapshot_gives_the_same_queue_as_the_file(write_files, name):
    log = [select_table("own-file:options.csv")]
    client_context = write_files(options=(SAMPLE_DIRECTORY / name).read_bytes())
    before = get_view("own.question", log, client_context=client_context)
    after = get_view("own.question", log, controls=before["draft_updates"])
    assert (after["stream"], after["queue"]) == ("own-file:options.csv", before["queue"])


def test_column_roles_can_be_overridden():
    assert set(ANSWER_ROLES) == set(ROLES)
    controls, log = {"pasted": "Us,Them,Victor\nx,y,y\nx,y,y"}, []
    initial_view = get_view("own.imported", controls=controls)
    assert "menus above its columns" in initial_view["error"]
    for column, role in [(2, "a"), (0, "a"), (1, "b"), (2, "winner")]:
        log.append(select_menu_entry(initial_view["previews"][0]["columns"][column], role))
    assert get_ranking(get_view("own.imported", log, controls=controls)["results"]) == ["y", "x"]
    other_view = get_view("own.imported", log, controls={"pasted": "loser,winner,note\nx,y,x"})
    assert get_ranking(other_view["results"]) == ["y", "x"]  # the overrides belong to another table


def test_encoding_can_be_overridden(write_files):
    client_context = write_files(answers=(SAMPLE_DIRECTORY / "polish-1250.csv").read_bytes())
    menu = get_view("own.imported", client_context=client_context)["previews"][0]["menus"][0]
    assert menu["value"] == "cp1250"
    assert "£ódŸ" in get_ranking(
        get_view(
            "own.imported", [select_menu_entry(menu, "cp1252")], client_context=client_context
        )["results"]
    )


def test_file_is_read_once_and_deleted_when_replaced(write_files, tmp_path):
    for content in (b"winner,loser\nx,y", b"\0\1\2\3 no table"):
        client_context = write_files(answers=content)
        initial_view = request_sections(
            ["own.question", "own.imported"], client_context=client_context
        )
        [path] = tmp_path.iterdir()
        path.write_bytes(b"winner,loser\nread,again")
        assert (
            request_sections(["own.question", "own.imported"], client_context=client_context)
            == initial_view
        )
    request_sections(["own.question"], client_context=write_files())
    assert not list(tmp_path.iterdir())


def test_side_effect_is_fitted_only_for_tables_with_sides():
    games = "home,away,winner\n" + "x,y,home\ny,x,home\n" * 15 + "x,y,away\ny,x,away\n" * 5
    view = get_view("own.imported", controls={"pasted": games, "own-sides": True})
    assert "the first wins 74%" in view["results"]["side_effect"]
    view = get_view("own.imported", controls={"pasted": "winner,loser\nx,y", "own-sides": True})
    assert (view["has_sides"], get_ranking(view["results"])) == (False, ["x", "y"])


@needs_llmfao
def test_reply_pairs_report_length_bias(write_files):
    client_context = write_files(answers=(LLMFAO / "preferences.jsonl").read_bytes())
    results = get_view("own.imported", client_context=client_context)["results"]
    assert "won 233 of 600" in results["headline"]
    assert results["groups"][0]["bars"][0]["high"] < 0
