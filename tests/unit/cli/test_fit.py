"""`rater fit` on common file formats and table layouts."""

import io
import json
import subprocess
import sys
from random import Random
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint
from support.samples import LLMFAO, needs_llmfao
from support.tables import SAMPLE_DIRECTORY, parse_pasted_options

import rater
from rater.cli import main
from rater.tables.cells import format_csv
from rater.tables.files import open_file


@pytest.fixture
def save_file(tmp_path):
    def write_content(content):
        if not isinstance(content, str | bytes):
            return str(content)
        path = tmp_path / f"file{len(list(tmp_path.iterdir()))}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write_content


@pytest.fixture
def run_command(save_file, capsys):
    def run_and_capture(answers, *flags, options=None, exit_code=0):
        flags += ("--options", save_file(options)) if options else ()
        assert main(["fit", save_file(answers), *flags]) == exit_code, capsys.readouterr().err
        return capsys.readouterr()[exit_code]

    return run_and_capture


@pytest.fixture
def run_fit(run_command):
    return lambda *args, **kwargs: json.loads(run_command(*args, "--json", **kwargs))


def get_scores(result):
    return {option["name"]: option["score"] for option in result["options"]}


@pytest.mark.parametrize(
    ("file_name", "best_option"),
    [
        ("counts.csv", "Coffee"),
        ("draws.csv", "South"),
        ("players.csv", "North"),
        ("one-hot.csv", "X"),
        ("battles.jsonl", "X"),
    ],
)
def test_common_layouts_are_recognized(run_fit, file_name, best_option):
    assert run_fit(SAMPLE_DIRECTORY / file_name)["options"][0]["name"] == best_option


@pytest.mark.parametrize(
    ("file", "name"),
    [("euro-utf8", "€5 voucher"), ("portuguese-1252", "Maçã"), ("polish-1250", "Łódź")],
)
def test_detected_encoding_preserves_names(run_fit, file, name):
    assert name in get_scores(run_fit(SAMPLE_DIRECTORY / f"{file}.csv"))


def test_encoding_flag_and_detection_over_the_whole_file(run_fit):
    content = "winner,loser\n£5,£10".encode("cp1252")
    assert "£5" in get_scores(run_fit(content, "--encoding", "cp1252"))
    assert "café" in get_scores(run_fit("winner,loser,note\nx,y," + "z" * 300_000 + "\ncafé,x,"))


def test_separators_inside_quotes(run_fit):
    assert run_fit(SAMPLE_DIRECTORY / "code-in-cell.csv") == run_fit("winner,loser\nx,y\nz,y")
    long_text = (SAMPLE_DIRECTORY / "code-in-cell.csv").read_text().replace("b;\n", "b;\n" * 50)
    assert run_fit(f"Title\n{long_text}") == run_fit("winner,loser\nx,y\nz,y")


def generate_games(seed):
    """Return random (a, b, wins of a, wins of b, ties)."""
    rng = Random(seed)
    return [(*rng.sample("pqrs", 2), *(rng.randint(0, 3) for _ in range(3))) for _ in range(12)]


def expand_games(rows, words):
    return [
        (a, b, w)
        for a, b, *counts in rows
        for w, n in zip(words, counts, strict=True)
        for _ in range(n)
    ]


def to_count_rows(rows):
    return [
        r for a, b, x, y, t in rows for r in ((a, b, "no", x), (b, a, "", y), (a, b, "TRUE", t))
    ]


ONE_HOT_OUTCOMES = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
LAYOUTS = {
    "winner,loser,draw,count": to_count_rows,
    "Winner,Loser,Is tie,Weight": to_count_rows,
    "winner,loser,tie,n": to_count_rows,
    "player1,player2,win1,win2,draws": list,
    "a,b,wins_a,wins_b,ties,games": lambda rows: [(*row, sum(row[2:])) for row in rows],
    "player1,player2,outcome": lambda rows: expand_games(rows, ["W1", "W2", "D"]),
    "HomeTeam,AwayTeam,FTR": lambda rows: expand_games(rows, "HAD"),
    "White,Black,Result": lambda rows: expand_games(rows, ["1-0", "0-1", "1/2-1/2"]),
    "Option 1,Option 2,Choice": lambda rows: expand_games(rows, ["Option 1", "2", "same"]),
    "a,b,chose_a": lambda rows: expand_games(rows, [1, 0, 0.5]),
    "home_team,away_team,home_score,away_score": lambda rows: [
        (a, b, *goals) for a, b, goals in expand_games(rows, [(3, 0), (9, 10), (2, 2)])
    ],
    "model_a,model_b,winner_model_a,winner_model_b,winner_tie,count": lambda rows: [
        (a, b, *one_hot, n)
        for a, b, *counts in rows
        for one_hot, n in zip(ONE_HOT_OUTCOMES, counts, strict=True)
    ],
}


def build_workbook(rows):
    book, output = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(output)
    return output.getvalue()


def build_records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


FORMATS = [
    format_csv,
    build_workbook,
    json.dumps,
    lambda rows: json.dumps(build_records(rows), indent=2),
    lambda rows: json.dumps({"version": 1, "rows": build_records(rows)}),
    lambda rows: json.dumps({"columns": rows[0], "data": rows[1:]}),
    lambda rows: json.dumps({key: cells for key, *cells in zip(*rows, strict=True)}),
    lambda rows: json.dumps({k: dict(enumerate(cells)) for k, *cells in zip(*rows, strict=True)}),
    lambda rows: "\n".join(
        json.dumps(r, sort_keys=n % 2) for n, r in enumerate(build_records(rows))
    ),
]


@pytest.mark.parametrize(("seed", "header"), list(enumerate(LAYOUTS)))
def test_every_layout_in_every_format_gives_one_result(run_fit, seed, header):
    games = expand_games(generate_games(seed), ["a", "b", "tie"])
    expected = get_scores(run_fit(format_csv([("a", "b", "winner"), *games])))
    rows = [header.split(","), *LAYOUTS[header](generate_games(seed))]
    for serialize in FORMATS:
        assert get_scores(run_fit(serialize(rows))) == pytest.approx(expected, abs=1e-6)


def test_columns_flag_assigns_roles(run_fit, run_command):
    rows = "x,y,x,3\ny,z,tie,1\nz,x,z,2\n"
    expected = run_fit(f"a,b,winner,count\n{rows}")
    custom_table = f'Cup,2026\nUs,"Them, sadly",Victor,People\n{rows}'
    assert "--columns ROLE=HEADER" in run_command(custom_table, exit_code=1)
    columns = "a=us,b=Them, sadly,winner=Victor,count=People"
    assert run_fit(custom_table, "--columns", columns) == expected
    assert run_fit(f"a,b,winner,People\n{rows}", "--columns", "count=People") == expected
    assert run_fit(rows, "--columns", "a=1,b=2,winner=3,count=4") == expected
    unweighted = get_scores(run_fit(f"a,b,winner,weight\n{rows}", "--columns", "count="))
    assert unweighted == get_scores(run_fit(f"a,b,winner,x\n{rows}")) != get_scores(expected)
    assert "“Vote count” has no role" in run_fit(f"a,b,winner,Vote count\n{rows}")["notes"][0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("count=People", "No column is called “People”"),
        ("victor=a", "does not name a role"),
        ("a=a,a=b", "twice"),
        ("a=a,b=a", "two roles"),
        ("ties=note,winner=winner", "do not go together"),
    ],
)
def test_invalid_columns_flag_is_rejected(run_command, columns, message):
    assert message in run_command("a,b,winner,note\nx,y,a,1", "--columns", columns, exit_code=1)


def test_first_line_describes_the_schema(run_command):
    first_line = run_command("Votes\nWinner;Loser;People\nx;y;3").splitlines()[0]
    assert first_line.endswith(
        "(semicolons, header in row 2): winner = “Winner”, loser = “Loser”; left out “People”"
    )


def test_libreoffice_gives_one_result_as_xlsx_and_as_csv(run_fit):
    xlsx, text = (
        run_fit(
            SAMPLE_DIRECTORY / f"sheet-answers.{kind}",
            options=SAMPLE_DIRECTORY / f"sheet-options.{kind}",
        )
        for kind in ("xlsx", "csv")
    )
    assert xlsx == text
    assert [weight["feature"] for weight in xlsx["weights"]] == ["Price", "Sugar"]
    assert set(get_scores(xlsx)) == {"Crème brûlée", "Apple", "1984", "Łódź, baked"}
    table = open_file("", (SAMPLE_DIRECTORY / "sheet-answers.xlsx").read_bytes(), sheet="Notes")
    assert (table.sheets, table.read_first_rows(",", 5)) == (
        ("Tasting", "Notes"),
        [(1, ["Tasted blind"])],
    )


@pytest.mark.parametrize(
    "rows",
    [b" " * 101_000_000, b'<row><c r="XFD1"><v>1</v></c></row>' * 9999],
    ids=["long", "wide"],
)
def test_workbook_decompression_bomb_is_rejected(run_command, rows):
    output = io.BytesIO()
    with ZipFile(io.BytesIO(build_workbook([["a"]]))) as small, ZipFile(output, "w") as large:
        for name in small.namelist():
            content = small.read(name).replace(b"</sheetData>", rows + b"</sheetData>")
            large.writestr(name, content, ZIP_DEFLATED, 1)
    assert "limit" in run_command(output.getvalue(), exit_code=1)


def test_workbook_numbers_are_unambiguous_but_text_is_not(run_fit, run_command):
    header = ["winner", "loser", "count"]
    expected = run_fit("winner,loser,count\nx,y,1.234")
    assert run_fit(build_workbook([header, ["x", "y", 1.234]])) == expected
    assert "could mean" in run_command(build_workbook([header, ["x", "y", "1.234"]]), exit_code=1)


def test_pasted_text_imports_neither_chardet_nor_openpyxl():
    script = (
        "import sys, rater.cli.fit, rater.tables.files as files; files.open_text('[[1]]');"
        "sys.exit(bool({'chardet', 'openpyxl'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def simulate_season(seed, advantage):
    rng = Random(seed)
    skills = [rng.gauss(0, 0.7) for _ in range(10)]
    pairs = [(a, b) for a in range(10) for b in range(10) if a != b] * 8
    rows = [
        (a, b, rng.random() < rater.sigmoid(skills[a] - skills[b] + advantage)) for a, b in pairs
    ]
    return rows, format_csv(
        [("home", "away", "winner"), *((a, b, a if w else b) for a, b, w in rows)]
    )


@pytest.mark.parametrize("seed", range(4))
def test_sides_agree_with_statsmodels(run_fit, seed):
    rows, text = simulate_season(seed, 0.6 if seed % 2 else -0.6)
    design = [[1, *((a == k) - (b == k) for k in range(1, 10))] for a, b, _ in rows]
    reference_fit = sm.Logit([int(won) for *_, won in rows], design).fit(disp=False)
    result = run_fit(text, "--sides")
    expected = {"weight": reference_fit.params[0], "error": reference_fit.bse[0]}
    assert result["first_side"] == pytest.approx(expected, rel=0.05)
    score_differences = [get_scores(result)[str(k)] - get_scores(result)["0"] for k in range(1, 10)]
    assert score_differences == pytest.approx(list(reference_fit.params[1:]), rel=0.05, abs=0.01)
    assert result["notes"] == []
    assert f"The {'first' if seed % 2 else 'second'} side wins" in run_fit(text)["notes"][0]
    assert run_fit(simulate_season(seed, 0)[1])["notes"] == []


def test_side_that_always_wins_has_a_note(run_command, run_fit):
    text = run_command(SAMPLE_DIRECTORY / "left-always.csv")
    assert "Either the side matters, or the table lists winners first." in text
    assert "use --sides" in text
    assert "no sides to fit" in run_command(SAMPLE_DIRECTORY / "counts.csv", "--sides", exit_code=1)
    assert run_fit("a,b,winner\nx,y,a\nx,y,b", "--sides")["first_side"]["weight"] is None


@needs_llmfao
def test_llmfao_length_bias(run_command):
    assert "won 233 of 600" in run_command(LLMFAO / "preferences.jsonl")


def test_replies_as_text_or_messages(run_fit):
    rng = Random(1)
    sizes = [(rng.randint(1, 6), rng.randint(1, 5)) for _ in range(60)]
    longer, shorter = sum(a > b for a, b in sizes), sum(a < b for a, b in sizes)
    texts = [("so\n" * a, "tremendous " * b) for a, b in sizes]

    def build_messages(text):
        prompt = {"role": "user", "content": "why " * rng.randint(1, 9)}
        return [prompt, {"role": "assistant", "content": text}]

    for table in (
        format_csv([("chosen", "rejected"), *texts]),
        format_csv(
            [("prompt", "chosen", "rejected"), *(("", "好" * a, "好" * b) for a, b in sizes)]
        ),
        "\n".join(json.dumps({"prompt": "Hi", "chosen": a, "rejected": b}) for a, b in texts),
        json.dumps(
            [{"chosen": build_messages(a), "rejected": build_messages(b)} for a, b in texts]
        ),
    ):
        assert run_fit(table)["lengths"] == {
            "longer": longer,
            "shorter": shorter,
            "equal": 60 - longer - shorter,
            "share": longer / (longer + shorter),
            "range": pytest.approx(proportion_confint(longer, longer + shorter, 0.1, "wilson")),
        }


def test_the_rate_pages_export_gives_the_three_weights(run_fit):
    rng = Random(2)
    routes = [[rng.randint(0, 12) for _ in range(3)] for _ in range(8)]
    answers = [(*rng.choices(routes, k=2), rng.choice([1, 0, 0.5])) for _ in range(40)]
    header = "a_length,a_near_wall,a_turns,b_length,b_near_wall,b_turns,chose_a,source".split(",")
    result = run_fit(format_csv([header, *([*a, *b, c, "learner"] for a, b, c in answers)]))
    assert {w["feature"]: w["weight"] for w in result["weights"]} == pytest.approx(
        dict(zip(["length", "near_wall", "turns"], rater.fit(answers).weights, strict=True))
    )


def test_exported_scores_load_as_options(run_fit):
    options = run_fit("winner,loser\n=x,y\ny,z")["options"]
    text = format_csv(
        [list(options[0]), *(o.values() for o in options), ["unasked", None, None, None]]
    )
    assert parse_pasted_options(text)[:2] == (["=x", "unasked", "y", "z"], [])
