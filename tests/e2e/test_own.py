"""The own-data page. Each test covers many cases per page load, because Python starts slowly."""

import base64
import gzip
import json
from io import BytesIO

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect
from support.page_actions import (
    click_buttons,
    dispatch_clicks,
    expect_count,
    open_panels,
    store_events,
    wait_until_idle,
)
from support.samples import LLMFAO, needs_llmfao, read_published_scores
from support.sections import make_answer_events, make_drafts, make_press
from support.tables import SAMPLE_DIRECTORY, load_dataset

from rater.tables.cells import ENCODINGS, MAX_BYTES


def upload_file(page, picker, file):
    """`file` is a path or bytes."""
    if isinstance(file, bytes):
        file = {"name": f"{picker}.csv", "mimeType": "text/csv", "buffer": file}
    file_input = page.get_by_test_id(f"{picker}-file")
    file_input.set_input_files(file)
    expect(file_input).to_have_value("")  # own.js clears it after reading the file
    return wait_until_idle(page)


def read_scores(page, testid="loaded"):
    expect(wait_until_idle(page).get_by_test_id(testid)).to_be_visible()
    bars = page.get_by_test_id(testid).locator(".bar")
    return dict(
        bars.evaluate_all(
            "bars => bars.map(b => [b.querySelector('b').textContent, +b.dataset.value])"
        )
    )


def read_pair(page):
    return [page.get_by_test_id(f"choose-{side}").inner_text() for side in "ab"]


def read_export(page):
    return [
        row.split(",")
        for row in wait_until_idle(page).input_value("#export textarea").splitlines()[1:]
    ]


def test_snacks_are_rated_with_the_numbers_hidden(open_page):
    page = open_page("own.html", ready=False)
    expected_rows = page.evaluate("""() => Array.from({ length: 12 }, () => {
        const [a, b] = document.querySelectorAll(".choice"), pair = [a.innerText, b.innerText];
        a.click();
        return [...pair, "left"];
    })""")  # faster than Python can answer
    expect_count(page, 12)
    assert "pence" not in page.inner_text("section.intro")
    page.reload()
    assert read_export(open_panels(wait_until_idle(page), "export")) == expected_rows
    page.get_by_test_id("choose-b").dblclick()
    expect_count(page, 13)
    dispatch_clicks(page, *["choose-b"] * 12)
    expect(page.get_by_test_id("verdict")).to_contain_text("twice, and you answered the same")
    assert len(read_scores(page, "rated")) == 10

    page.get_by_text("Export the scores").first.click()
    page.keyboard.press("ArrowLeft")
    page.locator(".own-plot").first.press("ArrowRight")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download answers.csv").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 25
    page.get_by_test_id("choose-a").press("ArrowRight")
    expect_count(page, 26)

    # The paste removes the results above the focused field, which must not move.
    page.set_viewport_size({"width": 1366, "height": 650})
    table = open_panels(page, "table").get_by_test_id("table")
    table.click()
    table.evaluate("field => scrollBy(0, field.getBoundingClientRect().top - 245)")
    page.keyboard.insert_text("Holiday\nRome\nOslo\nLisbon")
    expect(wait_until_idle(page).get_by_test_id("rated")).to_be_hidden()
    assert table.bounding_box()["y"] == pytest.approx(245, abs=2)


def test_each_table_keeps_its_own_answers(open_page):
    page = open_panels(open_page("own.html"), "table", "export")
    table, typed_text = page.get_by_test_id("table"), "Pizza\nSpagetti"
    dispatch_clicks(page, "choose-a", "choose-a", "choose-a")
    table.fill(typed_text)
    dispatch_clicks(page, "choose-a")
    assert {*read_export(page)[0]} == {"Pizza", "Spagetti", "left"}

    upload_file(page, "options", b"name;prix\nx;cher\ny;2")
    expect(page.get_by_test_id("mistake")).to_contain_text("options.csv: Row 2 has “cher”")
    expect(page.get_by_test_id("choose-a")).to_be_disabled()
    upload_file(
        page, "options", "Goûters\nNom;Prix\n<img src=x>;£1,5\n=Crème;£2,25\n".encode("cp1252")
    )
    dispatch_clicks(page, "choose-a", "choose-b")
    page.reload()
    assert set(read_scores(page, "rated")) == {"<img src=x>", "=Crème"}
    assert "'=Crème" in read_export(page)[0]
    click_buttons(page, "reset")
    expect_count(page, 0)

    expect(table).to_have_value(typed_text)
    table.fill("Pizza\nSpaghetti")
    assert {*read_export(page)[0]} == {"Pizza", "Spaghetti", "left"}
    table.fill("Pizza\nNoodles")
    expect(page.get_by_test_id("aside")).to_contain_text("1 answer is set aside")
    page.locator("#table > summary").click()
    page.get_by_role("button", name="Was one renamed?").click()
    page.get_by_label("1 answer about “Spagetti” counts for").select_option("Noodles")
    expect_count(page, 1)
    page.get_by_role("button", name="The snacks", exact=True).click()
    expect_count(page, 3)
    page.get_by_role("button", name="options.csv").click()
    expect_count(page, 0)
    click_buttons(page, "undo")
    expect_count(page, 2)
    page.get_by_role("button", name="Close this file").click()
    expect_count(page, 3)


def test_version_1_answers_support_undo_and_reset_in_each_table(open_page):
    page = open_page("own.html")
    ratings = [("Apple", "Crisps", 1), ("Apple", "Tea", 0), ("Banana", "Doughnut", 1)]
    drafts = make_drafts({"table": "name\nApple\nCrisps\nTea"})
    store_events(page, [*make_answer_events(ratings, "own"), *drafts])
    page.reload()
    for button, expected_count in (("undo", 1), ("choose-a", 2), ("reset", 0), ("undo", 2)):
        click_buttons(wait_until_idle(page), button)
        expect_count(page, expected_count)
    page.reload()
    wait_until_idle(page).get_by_role("button", name="The snacks", exact=True).click()
    for expected_count in (2, 1):
        expect_count(page, expected_count)
        click_buttons(page, "undo")
    expect_count(page, 0)
    expect(page.get_by_test_id("undo")).to_be_disabled()


def test_storage_and_work_links_omit_unused_columns(open_page):
    page = open_page("own.html")
    whole_file = json.dumps(
        ["name,price,email\nZoo,1,a@old.example\nPark,2,b@old.example", "text", 1, ""]
    )
    store_events(
        page,
        [
            make_press("own-tables", "show", "own-file:old.csv"),
            *make_drafts({"own-file:old.csv": whole_file}),
        ],
    )
    page.reload()
    assert set(read_pair(open_panels(wait_until_idle(page), "table"))) == {"Zoo", "Park"}
    upload_file(page, "options", b"name,price,email\nTea,1,a@file.example\nCola,2,b@file.example")
    dispatch_clicks(page, "choose-a")
    upload_file(page, "options", b"name,legs\nCat,4\nHen,2")
    expect_count(page, 0)
    page.reload()
    assert set(read_pair(wait_until_idle(page))) == {"Cat", "Hen"}
    page.get_by_role("button", name="options.csv", exact=True).click()
    expect_count(page, 1)
    assert ".example" not in page.evaluate("JSON.stringify(localStorage)")

    page.get_by_test_id("table").fill("film,minutes,email\nUp,96,a@x.example\nCoco,105,b@x.example")
    page.get_by_test_id("pasted").fill("winner,loser,email\nx,y,a@pasted.example")
    click_buttons(wait_until_idle(page), "carry")
    link_field = page.locator("#carry textarea")
    expect(link_field).not_to_have_value("")
    payload = link_field.input_value().rpartition("work=")[2]
    link_text = gzip.decompress(base64.urlsafe_b64decode(payload + "==")).decode()
    assert ".example" not in link_text
    assert all(name in link_text for name in ("Zoo", "Tea", "Hen", "Coco"))


def test_common_file_layouts_and_encodings_are_imported(open_page):
    page = open_page("own.html")
    results_card = page.get_by_test_id("loaded")
    for file, expected_winner in {
        "counts.csv": "Coffee",
        "draws.csv": "South",
        "players.csv": "North",
        "one-hot.csv": "X",
        "battles.jsonl": "X",
    }.items():
        assert (
            next(iter(read_scores(upload_file(page, "answers", SAMPLE_DIRECTORY / file))))
            == expected_winner
        ), file
    for content in (
        b"winner,loser,weight\nTea,Coffee,1\nTea,Coffee,1\nCoffee,Tea,40",
        b"player1,player2,win1,win2\nTea,Coffee,2,40",
        "winner\tloser\nCoffee\tTea".encode("utf-16"),
    ):
        assert list(read_scores(upload_file(page, "answers", content))) == ["Coffee", "Tea"]
    for file, name in {
        "euro-utf8.csv": "€5 voucher",
        "portuguese-1252.csv": "Maçã",
        "polish-1250.csv": "Łódź",
    }.items():
        assert name in read_scores(upload_file(page, "answers", SAMPLE_DIRECTORY / file))
    # Pyodide must have every codec, and detect the same one as CPython.
    names = "Борщ 寿司和饺子 القاهرة Αθήνα ירושלים 김치찌개 おにぎりとみそしる 珍珠奶茶 ığş café"
    for encoding in ENCODINGS:
        words = [w for w in names.split() if w.encode(encoding, "ignore").decode(encoding) == w]
        content = gzip.compress(f"winner,loser\n{' '.join(words)}!,x".encode(encoding))
        assert set(read_scores(upload_file(page, "answers", content))) == {
            *load_dataset(content).options.names
        }
    upload_file(page, "answers", SAMPLE_DIRECTORY / "cp932.csv")
    expect(page.get_by_test_id("elsewhere").get_by_test_id("encoding-note")).to_contain_text(
        "encoding was guessed"
    )
    page.get_by_role("combobox", name="Letters (encoding)").select_option("Japanese")
    assert list(read_scores(page)) == ["寿司", "ラーメン"]
    upload_file(page, "answers", SAMPLE_DIRECTORY / "messages-in-csv.csv")
    expect(results_card).to_contain_text("won 3 of 3")
    upload_file(page, "answers", SAMPLE_DIRECTORY / "code-in-cell.csv")
    expect(results_card.locator(".tag")).to_have_text("2 answers")

    upload_file(page, "answers", SAMPLE_DIRECTORY / "left-always.csv")
    expect(results_card).to_contain_text(
        "Either the side matters, or the table lists winners first"
    )
    page.get_by_test_id("sides").check()
    expect(page.get_by_test_id("first-side")).to_contain_text("Being first is worth +")
    page.get_by_test_id("sides").uncheck()

    results = []
    for extension in ("csv", "xlsx"):
        upload_file(page, "answers", SAMPLE_DIRECTORY / f"sheet-answers.{extension}")
        results.append(
            read_scores(
                upload_file(page, "features", SAMPLE_DIRECTORY / f"sheet-options.{extension}")
            )
        )
    assert results[0] == results[1]
    upload_file(page, "answers", b"winner,loser\nx,y")
    expect(page.get_by_test_id("load-mistake")).to_contain_text("Row 2 names “x”")
    click_buttons(page, "close-features")

    workbook = Workbook()
    workbook.active.append(["Read me first"])
    workbook.create_sheet("Games").append(["Us", "Them"])
    workbook["Games"].append(["North", "South"])
    workbook.save(buffer := BytesIO())
    upload_file(page, "answers", buffer.getvalue())
    page.get_by_role("combobox", name="Sheet").select_option("Games")
    expect(wait_until_idle(page).get_by_test_id("load-mistake")).to_contain_text(
        "menus above its columns"
    )
    page.get_by_label("Column 1").select_option("Loser")
    page.get_by_label("Column 2").select_option("Winner")
    assert list(read_scores(page)) == ["South", "North"]


def test_pasted_options_and_schema_overrides(open_page):
    page = open_panels(open_page("own.html"), "table")
    table, summary = page.get_by_test_id("table"), page.get_by_test_id("summary")
    films = "Up Coco Cars Soul Brave Luca Onward Elio".split()
    table.fill("\n".join(["Film", *films]))
    expect(summary).to_have_text("There are 8 options.")
    page.get_by_role("combobox", name="Headings").select_option("None")
    expect(summary).to_have_text("There are 9 options.")
    page.get_by_role("button", name="Forget my changes").click()
    expect(summary).to_have_text("There are 8 options.")

    table.fill("Holiday\nRome\nOslo\nLisbon")
    expect(summary).to_have_text("There are 4 options.")
    page.get_by_role("button", name="A heading").click()
    expect(summary).to_have_text("There are 3 options.")
    expect(page.get_by_test_id("header-question")).to_be_hidden()

    table.fill("ID\tFilm\tMinutes\n1\tUp\t96\n2\tCoco\t105")
    assert set(read_pair(wait_until_idle(page))) == {"Up", "Coco"}
    page.get_by_label("Column 1").select_option("Name")
    assert set(read_pair(wait_until_idle(page))) == {"1", "2"}

    cities = ["Paris, France", "Rome, Italy", "Oslo, Norway", "Lima, Peru"]
    table.fill("\n".join(cities))
    expect(summary).to_have_text("There are 4 options.")
    assert set(read_pair(page)) < set(cities)

    table.fill('name,rent,walk,notes\nA,"£1,100",20 min,2nd floor\nB,£900,20 min,\nC,£950,20 min,')
    expect(summary).to_contain_text("Each has 2 features. The column “notes” is not a feature")
    for _ in range(4):
        a, b = read_pair(wait_until_idle(page))
        dispatch_clicks(page, "choose-a" if "ACB".index(a) < "ACB".index(b) else "choose-b")
    results = read_scores(page, "rated")
    assert (results["A"] - results["B"]) / (results["C"] - results["B"]) == pytest.approx(200 / 50)


def test_open_file_survives_edits_and_navigation_but_not_a_user_switch(open_page, tmp_path):
    page, file = open_page("own.html", ready=False), tmp_path / "games.csv"
    page.evaluate("""() => {
        const post = Worker.prototype.postMessage;
        window.sent = [];
        Worker.prototype.postMessage = function (message, ...rest) {
            sent.push(...(message.files ?? []).filter(([name]) => name[0] === "/")
                .map(([, bytes]) => bytes.byteLength));
            post.call(this, message, ...rest);
        };
    }""")
    file.write_text("winner,loser\nx,y")
    assert list(read_scores(upload_file(page, "answers", file))) == [
        "x",
        "y",
    ]  # while Python was loading
    file.write_text("winner,loser\nyy,x")
    assert list(read_scores(upload_file(page, "answers", file))) == ["yy", "x"]
    dispatch_clicks(page, "choose-a", "choose-b")
    page.get_by_role("link", name="Scores", exact=True).click()
    page.get_by_test_id("fit-step").wait_for()
    page.go_back()
    assert list(read_scores(page)) == ["yy", "x"]

    with file.open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    upload_file(page, "features", file)
    expect(page.get_by_test_id("load-mistake")).to_contain_text("games.csv: The file is over")
    assert page.evaluate("sent") == [16, 17, 0]
    click_buttons(page, "start-fresh")
    expect_count(wait_until_idle(page), 0)
    assert "games.csv" not in page.inner_text("main")


@needs_llmfao
def test_llmfao(open_page):
    page = upload_file(open_page("own.html"), "answers", LLMFAO / "crowd-comparisons.csv")
    assert read_scores(page) == pytest.approx(read_published_scores(), abs=0.02)
