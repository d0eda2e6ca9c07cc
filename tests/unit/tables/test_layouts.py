"""Layouts, missing values, encodings and compression, through `rater fit` and the own page."""

import gzip
import json
import subprocess
import sys
from random import Random

import pytest
from support.sections import get_view, make_press
from support.tables import SAMPLE_DIRECTORY, load_dataset, parse_pasted_options

from rater.cli import main
from rater.errors import UserError
from rater.pages.own import sources
from rater.tables.cells import MAX_BYTES, format_csv

# In the twelve games, each tree beats each later one 3-1.
GAME_COUNTS = {
    (winner, loser): count
    for first, second in [("Oak", "Elm"), ("Elm", "Ash"), ("Oak", "Ash")]
    for winner, loser, count in [(first, second, 3), (second, first, 1)]
}
GAME_FILES = """unanswered-blank.csv unanswered-na.csv won-lost.csv chosen-not-chosen.csv
chosen-names.csv float-sides.json win-matrix.csv column-per-pair.csv""".split()


def count_wins(text, options=None):
    """Return the wins by (winner, loser) that the reader finds. A tie is half a win each way."""
    data = load_dataset(text.encode(), options and options.encode())
    wins = {}
    for (a, b, chose_a), count in data.answers.items():
        for pair, share in [((a, b), chose_a), ((b, a), 1 - chose_a)]:
            names = tuple(data.options.names[index] for index in pair)
            wins[names] = wins.get(names, 0) + share * count
    return {names: count for names, count in wins.items() if count}


def read_sample(name):
    return (SAMPLE_DIRECTORY / name).read_text(encoding="utf-8")


@pytest.fixture
def run_fit(tmp_path, capsys):
    """Return the JSON output of `rater fit`, or its error message."""

    def run_command(content, *flags):
        (path := tmp_path / "answers.csv").write_bytes(content)
        exit_code = main(["fit", str(path), "--json", *flags])
        output = capsys.readouterr()
        return output.err if exit_code else json.loads(output.out)

    return run_command


@pytest.fixture
def load_on_page(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "FILE_DIRECTORY", str(tmp_path))

    def load_file(content, log=()):
        file_id = f"{tmp_path.name}-{hash(content)}"
        (tmp_path / file_id).write_bytes(content)
        files = {"answers": {"id": file_id, "name": "answers.csv", "size": len(content)}}
        return get_view("own.imported", log, client_context={"files": json.dumps(files)})

    return load_file


def get_page_ranking(page):
    return [bar["label"] for group in page["results"]["groups"] for bar in group["bars"]]


def get_ranking(result):
    return [option["name"] for option in result["options"]]


@pytest.mark.parametrize("name", GAME_FILES)
def test_twelve_games_in_every_layout(name, run_fit, load_on_page):
    assert count_wins(read_sample(name)) == GAME_COUNTS
    content = (SAMPLE_DIRECTORY / name).read_bytes()
    result = run_fit(content)
    scores = [option["score"] for option in result["options"]]
    assert scores == pytest.approx([0.64, 0, -0.64], abs=0.005)
    assert ("1 comparison that has no answer" in str(result["notes"])) == ("unanswered" in name)
    assert run_fit(gzip.compress(content)) == result
    for data in (content, gzip.compress(content)):
        assert get_page_ranking(load_on_page(data)) == ["Oak", "Elm", "Ash"]


@pytest.mark.parametrize("name", ["late-draws.csv", "result-d.csv"])
def test_draws_in_a_result_column_are_ties(name, run_fit, load_on_page):
    content = (SAMPLE_DIRECTORY / name).read_bytes()
    assert get_ranking(run_fit(content)) == get_page_ranking(load_on_page(content))
    assert get_ranking(run_fit(content)) == ["Elm", "Oak"]


def test_result_column_vocabulary():
    expected = {("x", "y"): 1.5, ("y", "x"): 0.5}
    for win, draw in [("2-1", "1-1"), ("W", "T"), ("", "Drawn"), ("1-0", "1/2-1/2")]:
        assert count_wins(f"winner,loser,Match result\nx,y,{win}\nx,y,{draw}") == expected
    assert "“result” has no role" in str(load_dataset(b"winner,loser,result\nx,y,remis").notes[0])


# Each has a header, a common row, and rare rows that change how the whole table must be read.
ORDER_SENSITIVE_TABLES = [
    ("winner,loser,result", "x,y,win", ["y,z,draw"], None),
    ("chosen,rejected", "x,y", ["y," + "word " * 30], None),
    ("team_1,team_2,winner", "x,y,1.0", ["y,z,2.0"], None),
    ("cat1,cat2,win1,win2", "x,y,1,0", ["y,z,0,1", "x,z,NA,NA", "Total,,300,1"], None),
    ("a;b;winner;note, if any", "x;y;a;so, so", ["y;z;b;none"], None),
    ("winner,loser", "x,y", ["p,q", "q,r", "r,p"], "code,label\nx,x\ny,y\ns,p\nt,q\nu,r"),
]


@pytest.mark.parametrize(("header", "common_row", "rare_rows", "options"), ORDER_SENSITIVE_TABLES)
def test_row_order_never_changes_the_result(header, common_row, rare_rows, options):
    def parse_rows(rows):
        data = load_dataset("\n".join([header, *rows]).encode(), options and options.encode())
        return data.options.names, data.answers, data.lengths, list(map(str, data.notes))

    rng, rows = Random(0), [common_row] * 300 + rare_rows
    expected = parse_rows(rows)
    assert parse_rows(rows[::-1]) == expected
    for _ in range(5):
        assert parse_rows(rng.sample(rows, len(rows))) == expected


def test_separators_inside_multiline_cells_are_not_selected(monkeypatch):
    monkeypatch.setattr("rater.tables.raw_table._MAX_SCANNED_ROWS", 50)
    rows = [("winner", "loser", "reply"), *[("x", "y", 'Say "so"; then stop\n' * 25)] * 40]
    assert count_wins(format_csv(rows)) == {("x", "y"): 40}


def test_row_order_never_changes_options():
    rng = Random(0)
    for header, rows, expected_names in [
        (["name,p"], ["x,1", "y,2", "z,6", "Total,9", "Mean,3"], ["x", "y", "z"]),
        ([], ["Lima, Peru", "Oslo, Norway", "Rome,Italy"], None),
    ]:
        for _ in range(10):
            options = parse_pasted_options("\n".join(header + rng.sample(rows, len(rows))))
            assert options.names == (expected_names or rows)


@pytest.mark.parametrize(
    ("name", "last_row"),
    [
        ("unanswered-na.csv", "Total,,9,3,0"),
        ("unanswered-na.csv", ",,9,3,0"),
        ("unanswered-blank.csv", "Total,13"),
        ("chosen-names.csv", "Total,12"),
        ("won-lost.csv", "Total,,"),
        ("won-lost.csv", "j2,NA,NA"),
        ("win-matrix.csv", "Total,2,4,6"),
    ],
)
def test_total_row_is_dropped_with_a_note(name, last_row):
    text = read_sample(name) + last_row
    assert count_wins(text) == GAME_COUNTS
    assert "1 row that holds totals" in str(load_dataset(text.encode()).notes[-1])


def test_names_that_resemble_totals_or_missing_values_are_options():
    assert count_wins("a,b,winner\nTotal,NA,NA\nTotal,x,NA") == {("NA", "Total"): 1}
    assert count_wins("a,b,winner,draw\nx,y,,yes\nx,y,,") == {("x", "y"): 0.5, ("y", "x"): 0.5}
    assert count_wins("a,b,winner\n7,3,3.0\n7,3,") == {("3", "7"): 1}


@pytest.mark.parametrize(
    "text",
    [
        "Season,2027\nwinner,Ash,Oak,Elm\nOak,3,-,3\nElm,3,1,X\nAsh,99,1,1",
        "loser,Oak,Elm,Ash\nOak,,1,1\nElm,3,,1\nAsh,3,3",
        ",Oak,Elm,Ash,Sum\nOak,0,3,3,6\nElm,1,0,3,4\nAsh,1,1,0,2\nSum,2,4,6,12",
        "Oak vs the rest\nTree? [Oak vs. Elm],Pick one: Elm v Ash,Ash VS Oak,Tea or coffee?\n"
        + "Oak,Elm,Oak,Tea\n" * 3
        + "Elm,Ash,,Tea\n,,Ash",
        "Oak or Elm?,Elm or Ash?,Oak or Ash?\n" + "Oak,Elm,Oak\n" * 3 + "Elm,Ash,Ash",
        "player,opponent,won,lost\nOak,Elm,3,1\nAsh,Elm,1,3\nOak,Ash,3,1",
    ],
)
def test_variants_of_wide_tables(text):
    assert count_wins(text) == count_wins(text, "name\nOak\nElm\nAsh") == GAME_COUNTS


def test_a_matrix_can_be_transposed(run_fit, load_on_page):
    content = (SAMPLE_DIRECTORY / "win-matrix.csv").read_bytes()
    assert get_ranking(run_fit(content, "--columns", "loser=1")) == ["Ash", "Elm", "Oak"]
    menu = load_on_page(content)["previews"][0]["columns"][0]
    page = load_on_page(content, [make_press(menu["on"], menu["button"], "loser")])
    assert get_page_ranking(page) == ["Ash", "Elm", "Oak"]


def test_numbered_feature_columns_are_not_inferred_as_names():
    with pytest.raises(UserError, match="not clear which columns"):
        load_dataset(b"price1,price2,winner\n3,5,a\n5,3,b")


@pytest.mark.parametrize(("name", "count"), [("from-value.json", 12), ("messages-in-csv.csv", 3)])
def test_message_formats(name, count, run_fit, load_on_page):
    content = (SAMPLE_DIRECTORY / name).read_bytes()
    assert run_fit(content)["lengths"]["longer"] == count
    assert f"won {count} of {count}" in load_on_page(content)["results"]["headline"]


def test_only_the_assistants_words_count_in_a_numpy_repr():
    def format_messages(prompt, reply):
        messages = [{"id": 1, "from": "human", "value": prompt}, {"from": "gpt", "value": reply}]
        return "[" + "\n ".join(map(repr, messages)) + "]"

    rows = [("chosen", "rejected"), (format_messages("", "it's\nso"), format_messages("a b", "no"))]
    assert load_dataset(format_csv(rows).encode()).lengths == (1, 0, 0)


@pytest.mark.parametrize(
    ("encoding", "expected_names"), [("gb18030", ["茶", "咖啡"]), ("cp932", ["寿司", "ラーメン"])]
)
def test_guessed_encoding_is_reported_and_can_be_overridden(
    encoding, expected_names, run_fit, load_on_page
):
    content = (SAMPLE_DIRECTORY / f"{encoding}.csv").read_bytes()
    guessed_result, page = run_fit(content), load_on_page(content)
    assert get_ranking(guessed_result) == get_page_ranking(page)
    [preview] = page["previews"]
    menu = preview["menus"][0]
    assert f"encoding {menu['value']}, which is a guess" in guessed_result["notes"][0]
    assert "--encoding" in guessed_result["notes"][0]
    assert dict(menu["entries"])[menu["value"]] in preview["encoding_note"]

    result = run_fit(content, "--encoding", encoding)
    assert (get_ranking(result), result["notes"]) == (expected_names, [])
    page = load_on_page(content, [make_press(menu["on"], "encoding", encoding)])
    assert (get_page_ranking(page), page["previews"][0]["encoding_note"]) == (expected_names, None)

    [preview] = load_on_page(content, [make_press(menu["on"], "encoding", "utf-8-sig")])["previews"]
    assert "not valid text" in preview["encoding_note"]
    assert preview["menus"][0] == menu


def test_encoding_flag_accepts_any_text_codec(run_fit):
    for encoding in ("mac_roman", "Latin-1", "utf-32", "cp500", "utf_7", "cp850"):
        content = "winner,loser\n£5 café,x".encode(encoding)
        assert get_ranking(run_fit(content, "--encoding", encoding)) == ["£5 café", "x"]
    for encoding in ("klingon", "base64", "rot13"):
        assert f"no text encoding called “{encoding}”" in run_fit(b"x", "--encoding", encoding)
    assert "not valid text in the encoding “ascii”" in run_fit(b"\xa3", "--encoding", "ascii")


def test_detection_imports_no_codec_that_the_browser_bundle_lacks():
    script = """
import sys
from random import Random
from rater.tables.decoding import ENCODINGS, detect_encoding
modules, rng = set(sys.modules), Random(0)
samples = [rng.randbytes(40) for _ in range(50)] + [b"+AOk-", b"~{2h~}", b"\\x1b$B<w\\x1b(B"]
samples += [("x,é茶寿司김Жאعλş\\n" * 9).encode(name, "ignore") for name in (*ENCODINGS, "utf-32")]
assert {detect_encoding(sample) for sample in samples} <= {None, *ENCODINGS}
assert set(sys.modules) == modules, set(sys.modules) - modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr


def test_gzip_bombs_and_corrupt_files_are_rejected(run_fit):
    # Reading beyond MAX_BYTES would reach the damaged tail, and give the other error.
    bomb = gzip.compress(bytes(MAX_BYTES // 10), 1) * 11 + b"damaged"
    assert "Unpacked, the file is over the limit of 50 MB" in run_fit(bomb)
    content = gzip.compress(b"winner,loser\nx,y")
    for corrupt in (content[:-5], content[:12] + bytes(20), content[:2]):
        assert "damaged or incomplete" in run_fit(corrupt)
    workbook = (SAMPLE_DIRECTORY / "sheet-answers.xlsx").read_bytes()
    assert run_fit(gzip.compress(workbook)) == run_fit(workbook)


def test_the_page_asks_about_an_ambiguous_header():
    def get_options_view(table, log=()):
        return get_view("own.options", log, controls={"table": table})

    table = "Holiday\nRome\nOslo\nLisbon"
    preview = get_options_view(table)["preview"]
    assert preview["header_question"]["text"] == "Is “Holiday” a heading, or one of the options?"
    for row, count in [(preview["header_question"]["row"], 3), ("", 4)]:
        page = get_options_view(table, [make_press(preview["stream"], "header", row)])
        assert (page["summary"], page["preview"]["header_question"]) == (
            f"There are {count} options.",
            None,
        )
    assert get_options_view("Paris;France\nRome;Italy\nOslo;Norway")["preview"]["header_question"]
    for table in ("Film\nUp\nCoco", "Holiday,days\nRome,3\nOslo,4", "Rome\nOslo"):
        assert get_options_view(table)["preview"]["header_question"] is None


@pytest.mark.parametrize(
    ("first", "second"), [("500 mW", "2 MW"), ("8 Mb", "2 MB"), ("5mΩ", "2MΩ"), ("1 pJ", "2 PJ")]
)
def test_units_that_differ_only_in_case_are_an_error(first, second):
    with pytest.raises(UserError, match=f"Row 3 has “{second}” for “p”, in other units"):
        parse_pasted_options(f"name,p\nx,{first}\ny,{second}")


@pytest.mark.parametrize("units", [("kg", "KG"), ("ml", "mL"), ("Min", "mins"), ("MW", "MW")])
def test_case_that_does_not_change_a_unit_is_ignored(units):
    assert parse_pasted_options("name,p\nx,1 {}\ny,2 {}".format(*units)).values == [[1], [2]]


def test_option_limits():
    def build_chain(count):
        return "winner,loser\n" + "".join(f"n{i},n{i + 1}\n" for i in range(count - 1))

    def build_options(count, suffix=""):
        return "".join(f"n{i}{suffix}\n" for i in range(count))

    assert len(count_wins(build_chain(2000))) == 1999
    assert len(count_wins(build_chain(2000), build_options(2000))) == 1999
    assert len(parse_pasted_options(build_options(300, ",1")).names) == 300
    with pytest.raises(UserError, match="limit of 2,000 options"):
        count_wins(build_chain(2001))
    with pytest.raises(UserError, match="limit of 2,000 options"):
        parse_pasted_options(build_options(2001))
    with pytest.raises(UserError, match="The limit is 300 with features, and 2,000 without"):
        parse_pasted_options(build_options(301, ",1"))
