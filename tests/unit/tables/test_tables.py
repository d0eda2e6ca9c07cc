"""Parsing and fitting tables of options and answers, including invalid ones."""

import csv
import io
import json

import pytest
from support.samples import LLMFAO, make_survey, needs_llmfao, read_published_scores
from support.tables import load_dataset, parse_pasted_options

from rater import sigmoid
from rater.errors import UserError
from rater.tables.cells import MAX_ANSWERS, MAX_BYTES, format_csv
from rater.tables.files import open_text
from rater.tables.options import read_options
from rater.tables.raw_table import TableSchema
from rater.tables.report import build_report

OPTIONS = "name,price,sweetness\nCrème brûlée,1250.5,9\nApple,0.4,5\nJalapeño,2.25,0\n"
ANSWERS = (
    "a,b,winner\nCrème brûlée,Apple,a\nApple,Jalapeño,a\nJalapeño,Crème brûlée,b\n"
    "Apple,Crème brûlée,tie\nJalapeño,Apple,a\n"
)


def fit_text(answers, options=None, encoding="utf-8"):
    fit_report = build_report(
        load_dataset(answers.encode(encoding), options and options.encode(encoding))
    )
    return fit_report._replace(notes=list(map(str, fit_report.notes)))


def get_scores(fit_report):
    return {option.name: option.score for option in fit_report.options}


@needs_llmfao
def test_llmfao_matches_the_published_scores():
    fit_report = build_report(load_dataset((LLMFAO / "crowd-comparisons.csv").read_bytes()))
    assert len(fit_report.options) == 59
    assert get_scores(fit_report) == pytest.approx(read_published_scores(), abs=0.02)


TEXT_VARIANTS = {
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "old Mac lines": lambda t: t.replace("\n", "\r"),
    "a title": lambda t: f"Our snacks,,\r\n\r\n{t}",
    "Excel's separator line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "blank rows": lambda t: t.replace("\n", "\n,,\n\n"),
    "empty margins": lambda t: "".join(f",{line},\n" for line in t.splitlines()),
    "padding": lambda t: t.replace(",", " , "),
    "quotes": lambda t: "".join('"' + line.replace(",", '","') + '"\n' for line in t.splitlines()),
    "money": lambda t: t.replace("1250.5", '"£1,250.50"').replace("0.4", "£.40"),
    "decomposed accents": lambda t: t.replace("è", "e\u0300"),
    "rows reversed": lambda t: "\n".join([t.splitlines()[0], *t.splitlines()[:0:-1]]),
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
def test_formatting_variants_give_the_same_report(variant):
    answers, options = map(TEXT_VARIANTS[variant], (ANSWERS, OPTIONS))
    assert fit_text(answers, options) == fit_text(ANSWERS, OPTIONS)
    assert fit_text(answers) == fit_text(ANSWERS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_detected_encodings_give_the_same_report(encoding):
    assert fit_text(ANSWERS, OPTIONS, encoding) == fit_text(ANSWERS, OPTIONS)


@pytest.mark.parametrize("name", ["É", "café", "Müsli", "£5", "寿司", "🍎", "Борщ", "naïve’s"])
def test_short_utf8_files_are_decoded_correctly(name):
    assert name in get_scores(fit_text(f"winner,loser\n{name},x"))


@pytest.mark.parametrize(
    "text",
    [
        "LEFT,Right,Winner\nx,y,LEFT\ny,z,Left\nz,x,right",
        "id,Model A,Model "
        'B,winner,note\n1,x,y,model_a,\n2,y,z,model_a,"two\nlines"\n3,z,x,model_b,',
        "winner,loser\nx,y\ny,z\nx,z",
        "a,b,winner\nx,y,X\ny,z,y \nz,x,x\na,b,winner",
    ],
)
def test_equivalent_layouts_give_the_same_report(text):
    assert fit_text(text) == fit_text("a,b,winner\nx,y,a\ny,z,a\nz,x,b")


def test_total_rows_and_text_columns_are_ignored_with_a_note():
    expected = fit_text(ANSWERS, OPTIONS)
    with_totals = fit_text(ANSWERS, OPTIONS + "Total,1253.15,14")
    assert with_totals[:2] == expected[:2]
    assert "“Total” only sums up" in with_totals.notes[0]
    assert "Total" in get_scores(fit_text(ANSWERS, OPTIONS + "Total,1.2,3"))  # not a sum
    rows = "1,1250.5,Crème brûlée,9,\n2,0.4,Apple,5,crisp\n3,2.25,Jalapeño,0,\n"
    fit_report = fit_text(ANSWERS, f"id,price,name,sweetness,Remarks\n{rows}")
    assert fit_report[:2] == expected[:2]
    assert "“Remarks” is not a feature" in fit_report.notes[1]


FILMS = ["Alien", "Brave", "Coco", "Dune", "Elf", "Frozen", "Gravity", "Heat"]
CITIES = ["Lima, Peru", "Oslo, Norway", "Paris, France", "Rome, Italy"]


@pytest.mark.parametrize(
    ("text", "names", "values"),
    [
        ("\n".join(["Film", *FILMS]), FILMS, [[]] * 8),
        ("\n".join(["Best ever:", *FILMS]), FILMS, [[]] * 8),
        ("\n".join(FILMS), FILMS, [[]] * 8),
        ("\n".join(CITIES), CITIES, [[]] * 4),
        ("ID\tFilm\tMinutes\n1\tUp\t96\n2\tJaws\t124", ["Jaws", "Up"], [[124], [96]]),
        ("Fruit,colour\nx,red\ny,green", ["x", "y"], [[], []]),
        ("name\tprice\nx\t£1,100\ny\t£900", ["x", "y"], [[1100], [900]]),
        ("name, price, wait\nx, £1,100, 20 min\ny, £90, 1 mins", ["x", "y"], [[1100, 20], [90, 1]]),
        ("name,p,notes\nx,1,2nd floor\ny,2,", ["x", "y"], [[1], [2]]),
        ("Made by,me\n,p,q\nx,1,2\ny,3,4", ["x", "y"], [[1, 2], [3, 4]]),
        ("Phone,4K\nx,1\ny,0", ["x", "y"], [[1], [0]]),
        ("x\t96 min\ny\t20 min", ["x", "y"], [[96], [20]]),
        ("Pie, 2 slices\nx\ny", ["Pie, 2 slices", "x", "y"], [[]] * 3),
        ('["y", "x"]', ["x", "y"], [[], []]),
    ],
)
def test_pasted_options(text, names, values):
    options = parse_pasted_options(text)
    assert (options.names, options.values) == (names, values)


def test_overrides_take_precedence_over_the_inferred_schema():
    assert parse_pasted_options("Pudding\nx\ny").names == ["Pudding", "x", "y"]
    assert parse_pasted_options("Pudding\nx\ny", header=1).names == ["x", "y"]
    assert parse_pasted_options("Film\nTV", header=None).names == ["Film", "TV"]
    assert parse_pasted_options("x,1\ny,2", separator="").names == ["x,1", "y,2"]
    table = open_text("name,p,q\nx,1,5\ny,2,6")
    swapped = read_options(table, TableSchema(",", 1, ("", "name", "feature")))
    assert swapped[:3] == (["1", "2"], ["q"], [[5], [6]])


def test_answer_names_identify_the_name_column_and_header():
    table = "id,colour,p\n1,red,5\n2,blue,7"
    assert set(get_scores(fit_text("winner,loser\n1,2", table))) == {"1", "2"}
    assert set(get_scores(fit_text("winner,loser\nred,blue", table))) == {"red", "blue"}
    assert set(get_scores(fit_text("winner,loser\nfilm,tv", "Film\nTV"))) == {"Film", "TV"}


def test_headline_reports_only_significant_differences():
    def get_headline(*tables):
        return str(fit_text(*tables).headline)

    format_counts = "winner,loser,count\nx,y,{}\ny,x,{}".format
    assert get_headline(format_counts(5, 40)) == "“y” is the clear favourite."
    assert get_headline(format_counts(5, 4)) == "“x” comes first, but is not clearly ahead of “y”."
    assert get_headline(format_counts(5, 5)) == "“x” and “y” share first place."
    assert "no single favourite" in get_headline("winner,loser\nx,y\np,q")
    options = "name,p\nx,2\ny,1"
    assert get_headline(format_counts(5, 40), options) == "These answers favour less “p”."
    assert get_headline(format_counts(40, 5), options) == "These answers favour more “p”."
    assert "not yet" in get_headline(format_counts(5, 4), options)
    best = fit_text(format_counts(5, 4)).options[0]
    expected = [best.score + z * best.error for z in (-1.6449, 1.6449)]
    assert best.confidence_interval == pytest.approx(expected, 1e-3)


def test_years_are_recognized_as_headings():
    assert parse_pasted_options("Pudding,2023,2024\nx,1,2\ny,2,5").features == ["2023", "2024"]
    assert parse_pasted_options("Name,2023,2024\nx,1,2\ny,2,5").features == ["2023", "2024"]
    assert parse_pasted_options("Up,2009\nJaws,1975\nHeat,1995").names == ["Heat", "Jaws", "Up"]


def test_scores_are_invariant_to_feature_scale_and_option_names():
    table, answers, _ = make_survey(8, 2, 60)
    rows = list(csv.reader(io.StringIO(table)))
    scaled = format_csv([rows[0], *([name, int(x) * 100 + 7e6, y] for name, x, y in rows[1:])])
    expected, rescaled = fit_text(answers, table), fit_text(answers, scaled)
    assert get_scores(rescaled) == pytest.approx(get_scores(expected))
    assert rescaled.weights[0].weight == pytest.approx(expected.weights[0].weight / 100)
    renamed = fit_text(answers.replace("option 0", "zebra"))
    expected_scores = [option.score for option in fit_text(answers).options]
    assert [option.score for option in renamed.options] == pytest.approx(expected_scores)


def test_undefeated_option_has_a_finite_score_and_a_note():
    fit_report = fit_text("winner,loser\nB,A\nB,C\nC,A")
    assert list(get_scores(fit_report)) == ["B", "C", "A"]
    assert fit_report.options[0].score < 5
    assert "not settled" in fit_report.notes[0]


def test_disconnected_components_are_separate_groups():
    options = "name\napple\npear\ntea\nmilk\nsoup, hot"
    fit_report = fit_text("winner,loser\napple,pear\ntea,milk", options)
    expected = [("apple", 1), ("pear", 1), ("tea", 2), ("milk", 2), ("soup, hot", None)]
    assert [(option.name, option.group) for option in fit_report.options] == expected
    assert "across groups" in fit_report.notes[0]


@pytest.mark.parametrize(
    ("x_price", "y_price", "winners", "low", "high"),
    [(150, 50, "aaab", 0.70, 0.76), (900, 100, "aba", 0.60, 0.68)],
)
def test_large_feature_values_give_calibrated_probabilities(x_price, y_price, winners, low, high):
    answers = "a,b,winner\n" + "".join(f"x,y,{winner}\n" for winner in winners)
    scores = get_scores(fit_text(answers, f"name,price\nx,{x_price}\ny,{y_price}"))
    assert low <= sigmoid(scores["x"] - scores["y"]) <= high


def test_unidentifiable_weights_have_notes():
    fit_report = fit_text("winner,loser\nx,y\nx,y\nz,x", "name,p,q,same\nx,2,4,7\ny,1,2,7\nz,2,4,7")
    assert fit_report.to_json()["weights"][2] == {"feature": "same", "weight": None, "error": None}
    notes = " ".join(fit_report.notes)
    assert "no evidence on “same”" in notes
    assert "“p” and “q” cannot be told apart" in notes
    assert "“x” and “z” have equal features" in notes


def test_a_tie_counts_and_a_skip_does_not():
    tied = get_scores(fit_text("a,b,winner\nx,y,a\nx,y,tie\nx,y,About the same\nx,y,skip"))
    assert tied == pytest.approx(get_scores(fit_text("a,b,winner\nx,y,a\nx,y,a\nx,y,b")))


def test_names_match_regardless_of_case_spacing_and_width():
    scores = get_scores(fit_text("winner,loser\ncrisps ,Nuts", "Crisps\nNuts"))
    assert list(scores) == ["Crisps", "Nuts"]
    assert len(fit_text("winner,loser\nNuts,x\n\uff2euts,y").options) == 3
    assert "“Nuts” and “Nuts.” differ" in fit_text("winner,loser\nNuts,x\nNuts.,x").notes[0]


def test_options_named_a_and_b_are_disambiguated_by_other_rows():
    assert next(iter(get_scores(fit_text("a,b,winner\nB,A,B\nB,C,B\nC,A,C")))) == "B"
    assert next(iter(get_scores(fit_text("a,b,winner\nB,A,a\nB,C,a\nC,A,a")))) == "B"
    assert next(iter(get_scores(fit_text("a,b,winner\nB-,A-,A-")))) == "A-"


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ("", None, "answers.csv: There are no answers"),
        ("a,b,winner\n", None, "no answers below"),
        ("a,b,winner\nx,x,a", None, "row 2"),
        ("a,b,winner\nx,y,a\n\n ,y,a", None, "Row 4 has a blank name"),
        ("a,b,winner\nx,y,z", None, "Row 2 has the winner “z”"),
        ("a,b,winner\nB,A,A", None, "both an option's name and a side"),
        ("a,b,winner\nTie,Hat,Tie\nHat,Cap,Hat", None, "Row 2 has the winner “Tie”"),
        ("a,b,winner\nsalt, vinegar,y,a", None, "Row 2 has 4 cells"),
        ('winner,loser\nx,"y\nx,z\nz,x', None, "Row 2 opens a quotation mark"),
        ("a,b,left,right,winner\n1,2,x,y,a", None, "“a” and “left” have the same role"),
        ("first,second\nx,y", None, "not clear which columns"),
        ("PK\3\4\0\0\0", None, "not a readable .xlsx"),
        ("\0\1\2\3" * 9, None, "not a text file"),
        ("winner,loser\nx,w", "x\ny", "Row 2 names “w”"),
        ("winner,loser,count\nx,y,-1", None, "Row 2 has “-1” for “count”"),
        ("winner,loser,count\nx,y,2\nx,y,", None, "Row 3 has no number for “count”"),
        ("winner,loser,count,weight\nx,y,1,2", None, "“count” and “weight” have the same role"),
        ("winner,loser,draw\nx,y,perhaps", None, "must be yes or no"),
        ("a,b,winner\nx,y,0\nx,y,1", None, "Row 2 has the winner “0”"),
        ("a,b,chose_a\nx,y,2", None, "from 0 to 1"),
        ("a,b,wins_a,wins_b,count\nx,y,2,3,9", None, "not its total"),
        ("a,b,winner\nx,y", None, "Row 2 stops before column 3"),
        ('{"winner":"x","loser":"y"}\n{"winner":"x"}', None, "Row 2 has a blank name"),
        ('{"winner":"x","loser":"y"}\n\n{"winner":', None, "Line 3 is not valid JSON"),
        ('{"winner":"x","loser":"y","loser":"z"}', None, "“loser” twice"),
        ("chosen,rejected\nx,y", OPTIONS, "cannot use an options file"),
        (ANSWERS, "name,p\nx,\ny,\nz,1", "Row 2 has no number"),
        (ANSWERS, "name,p\nx,2 h\ny,20 min", "other units"),
        (ANSWERS, "name,p\nx,£2k\ny,900", "other units"),
        (ANSWERS, "name,p\nx,1", "options.csv: Row 2 is the only option"),
        (ANSWERS, "name,p\nx,1\n,2", "Row 3 has no name"),
        (ANSWERS, "name,p\nCrisps,1\ny,2\ncrisps ,3", "Rows 2 and 4 are both called"),
        (ANSWERS, "name,p,q\nx,cheap,1\ny,2,1", "Row 2 has “cheap” for “p”"),
        (ANSWERS, "x\ny,1,2\nz,3,4", "Row 1 has no number"),
        (ANSWERS, "name,p\nx,nan\ny,2", "not a number"),
        (ANSWERS, "name;p\nx;1.234\ny;2", "could mean 1.234 or 1,234"),
        (ANSWERS, "name,p\nx,1,5\ny,2", "Row 2 has 3 cells"),
        (ANSWERS, "name,p\nx,50%\ny,0.4", "other units"),
    ],
)
def test_invalid_files_raise_specific_errors(answers, options, message):
    with pytest.raises(UserError, match=message):
        fit_text(answers, options)


def test_formula_escapes_round_trip_through_csv():
    text = format_csv([["name", "p"], ["=1+1", -2.5], ["@home", 1], ['a "b", c', 0]])
    assert text.splitlines()[1:3] == ["'=1+1,-2.5", "'@home,1"]
    assert parse_pasted_options(text).names == ["=1+1", "@home", 'a "b", c']


def test_inputs_over_the_limits_are_rejected():
    for answers, options in [
        ("winner,loser\n" + "x,y\n" * (MAX_ANSWERS + 1), None),
        (ANSWERS, make_survey(3, 31, 0)[0]),
        ("x" * (MAX_BYTES + 1), None),
        ('{"rows": [' + "{}," * 2_000_000, None),
        (json.dumps([{n: 1} for n in range(1001)]), None),
    ]:
        with pytest.raises(UserError, match="limit"):
            fit_text(answers, options)


@pytest.mark.parametrize("table", ['[{"winner": "x",\n"loser": "y"}]', "winner,loser\r\nx,y\r"])
@pytest.mark.parametrize("form", ["```json\n{}\n```", "Here, it is:\n\n```\r\n{}\n```\nEnjoy!"])
def test_a_table_in_a_markdown_fence(table, form):
    assert load_dataset(form.format(table).encode()).answers == {(0, 1, 1.0): 1}


def test_a_fence_inside_a_cell_is_only_text():
    table = b'winner,loser,reply\nx,y,"See:\n```py\nf(1)\n```\n"\ny,x,ok'
    assert len(load_dataset(table).answers) == 2
