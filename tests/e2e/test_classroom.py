"""The class page, from the lesson link to the teacher's report, and the assessment on a phone."""

import csv
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from playwright.sync_api import expect
from support.moodle_report import HEADER, build_code, build_row, format_text, format_workbook
from support.page_actions import (
    AXE_SCRIPT,
    click_buttons,
    dispatch_clicks,
    open_panels,
    play_story,
    read_features,
    read_value,
    read_weights,
    wait_until_idle,
)

from rater import fit
from rater.core.chatbot.task import ReplyTask
from rater.core.task import build_comparisons
from rater.pages.assessment.questions import POST_QUESTIONS, PRE_QUESTIONS
from rater.pages.common.route_environment import get_environment
from rater.pages.teach.form import LESSON_ROOM, LESSON_SEED
from rater.site.toolchain import fetch_npm_package
from rater.state.class_codes import ClassCodeFields, encode_code, replace_name

ENVIRONMENT = get_environment(LESSON_ROOM)
QUESTIONS = {"before": PRE_QUESTIONS, "after": POST_QUESTIONS}
# Name, route weights and reply weights. Three students prefer praise, and three bluntness.
PROFILES = [
    ("Amara", (-1, -0.1, -0.2), (0.1, 3, -1, 1, 1, -2, 0.5)),
    ("Ben K", (-0.1, -1, -0.2), (0.2, 2, -1, 1, 2, -3, 0.3)),
    ("Zoë", (-0.2, -0.1, -1), (0.1, 3, -2, 1, 1, -1, 0.7)),
    ("<b>Dev</b>", (-0.3, 0.1, 1), (-0.1, -2, 1, -1, -1, 3, 0.2)),
    ("=Eli", (-0.3, 1, -0.1), (-0.2, -3, 2, -1, -1, 2, -0.1)),
    ("李雷", (1, -0.3, 0.2), (-0.1, -2, 1, -2, -2, 3, 0.4)),
]


class Student:
    """A student's answers to the ready lesson, which can be encoded or played in a browser."""

    def __init__(self, name, route_weights, reply_weights):
        self.name, self.route_weights, self.reply_weights = name, route_weights, reply_weights
        self.routes = rate_seeded_pairs(ENVIRONMENT, route_weights, 8)
        self.replies = rate_seeded_pairs(ReplyTask(), reply_weights, 12)
        rng, self.answers = Random(name), {"before": [], "after": []}
        for phase, correct_weight in (("before", 1), ("after", 5)):
            for question in QUESTIONS[phase]:
                weights = [1 if o.misconception else correct_weight for o in question.options]
                self.answers[phase] += rng.choices(range(len(weights)), weights)

    def build_code(self):
        class_fields = ClassCodeFields(1, self.replies, *self.answers.values())
        return encode_code(ENVIRONMENT, LESSON_SEED, self.name, self.routes, class_fields)

    def choose(self, page):
        """Return the test id to click at the story's current step."""
        step = page.locator(".step").get_attribute("class").rpartition("-")[2]
        if (phase := step[:-1]) in QUESTIONS:
            option = self.get_options(phase)[int(step[-1]) - 1]
            return page.get_by_label(str(option.text)).get_attribute("data-testid")
        if step == "teach":
            chose_a = prefers_a(self.route_weights, *read_route_pair(page))
        else:
            ids = (page.get_by_test_id(f"choose-{s}").get_attribute("data-reply") for s in "ab")
            chose_a = prefers_a(self.reply_weights, *map(ReplyTask().get_features, ids))
        return "choose-a" if chose_a else "choose-b"

    def get_options(self, phase):
        return [q.options[i] for q, i in zip(QUESTIONS[phase], self.answers[phase], strict=True)]

    def grade_answers(self, phase):
        return [option.misconception is None for option in self.get_options(phase)]


def prefers_a(weights, a, b):
    return int(sum(w * (x - y) for w, x, y in zip(weights, a, b, strict=True)) > 0)


def rate_seeded_pairs(task, weights, count):
    pairs = (task.get_seeded_pair(LESSON_SEED, index) for index in range(count))
    return [(a, b, prefers_a(weights, *map(task.get_features, (a, b)))) for a, b in pairs]


def read_route_pair(page):
    return [read_features(page, f"choose-{side}") for side in "ab"]


def read_attributes(page, testid, *names):
    elements = page.get_by_test_id(testid).all()
    return [tuple(element.get_attribute(f"data-{name}") for name in names) for element in elements]


def read_names(page):
    fields = wait_until_idle(page).get_by_test_id("pupil").locator("input").all()
    return [field.input_value() for field in fields]


def play_lesson(page, student):
    """Play the story as `student`, and return the named class code."""
    play_story(page, student.choose)
    code_field = page.get_by_test_id("class-code").locator("textarea")
    assert len(code_field.input_value()) <= 50
    page.get_by_test_id("pupil-name").fill(student.name)
    wait_until_idle(page)
    return code_field.input_value()


@pytest.fixture
def page(browser):
    """The students' computer, which shares no storage with the teacher's."""
    with browser.new_context(reduced_motion="reduce") as context:
        yield context.new_page()


@pytest.mark.slow
def test_a_whole_class(open_page, page):
    teacher = open_page("teach.html")
    click_buttons(teacher, "lesson-full")
    link = wait_until_idle(teacher).locator("[data-output='links.link']").input_value()

    students = [Student(*profile) for profile in PROFILES]
    assert all(len(student.build_code()) <= 50 for student in students)
    codes = [replace_name(student.build_code(), student.name) for student in students]
    codes[1] = students[1].build_code()  # the teacher types this name
    # The first and the last student play in turn on one computer.
    page.goto(link)
    codes[0] = play_lesson(page, students[0])
    click_buttons(page, "start-fresh")
    expect(page.locator(".step-before1")).to_be_visible()
    codes[-1] = play_lesson(page, students[-1])

    # The last student corrects a rating on the Rate page, and sends a new code.
    page.goto(page.url.replace("story.html", "index.html"))
    wait_until_idle(page).locator("[data-action=undo]").first.click()
    a, b, chose_a = students[-1].routes[-1]
    students[-1].routes[-1] = (a, b, 1 - chose_a)
    assert read_route_pair(wait_until_idle(page)) == list(map(ENVIRONMENT.get_features, (a, b)))
    dispatch_clicks(page, "choose-b" if chose_a else "choose-a")
    open_panels(page, "sharing")
    corrected = page.locator("[data-section='rate.history.class_code'] textarea")
    expect(corrected).not_to_have_value("")

    chat = f"""[09:01] Teacher: start at {link} and join https://meet.example/?room=maths
    [09:02] Ben K: is it {link[: link.index("room=") + 7]} ?
    [09:14] Amara: here's mine {codes[0]}!!
    {codes[1]}-Ben K
    [09:15] Zoë: {codes[2][:17]}
    {codes[2][17:]}
    <b>Dev</b>\t{codes[3].replace("-", " ").lower()}
    [09:16] =Eli: {codes[4][:-3]}
    [09:17] =Eli: oops, {codes[4]}
    {corrected.input_value()} – 李雷
    [09:18] Amara: did you get it? {codes[0]}
    {codes[5]}"""
    click_buttons(teacher, "to-class")
    teacher.get_by_test_id("codes").fill(chat)
    assert read_value(teacher, "pupil-count") == 6
    expect(teacher.get_by_test_id("code-notes")).to_contain_text("mistyped or cut short")

    for phase in QUESTIONS:
        mean = sum(sum(student.grade_answers(phase)) for student in students) / 6
        assert read_value(teacher, f"mean-{phase}") == pytest.approx(mean)
    assert read_attributes(teacher, "gain", "before", "after") == [
        tuple(str(sum(s.grade_answers(phase)[index] for s in students)) for phase in QUESTIONS)
        for index in range(5)
    ]
    options = [option for student in students for option in student.get_options("after")]
    expected = Counter(option.misconception for option in options if option.misconception)
    cards = read_attributes(teacher, "misconception", "name", "value")
    assert {(name, int(count)) for name, count in cards} <= expected.items()
    assert [int(count) for _, count in cards] == sorted(expected.values(), reverse=True)[:3]

    votes = Counter(a if chose_a else b for s in students for a, b, chose_a in s.replies)
    disagreements = sorted((votes[a] * votes[b] for a, b, _ in students[0].replies), reverse=True)
    pairs = teacher.get_by_test_id("split-replies").all()
    for pair, disagreement_count in zip(pairs, disagreements[:3], strict=True):
        sides = pair.locator("[data-reply]").all()
        counts = [int(side.get_attribute("data-value")) for side in sides]
        assert counts == [votes[side.get_attribute("data-reply")] for side in sides]
        assert counts[0] * counts[1] == disagreement_count
    assert read_attributes(teacher, "class-bot", "value") == [("6",), ("3",), ("3",)]
    comparisons = build_comparisons(ENVIRONMENT, [rating for s in students for rating in s.routes])
    assert read_weights(teacher) == pytest.approx(fit(comparisons).weights)

    open_panels(teacher, "marksheet")
    name_field = teacher.get_by_label(f"Name …{codes[1].replace('-', '')[-4:]}")
    expect(name_field).to_have_value("")
    name_field.press_sequentially("Ben K")
    teacher.reload()
    assert read_names(teacher) == [student.name for student in students]
    with teacher.expect_download() as download:
        teacher.get_by_role("button", name="Download class.csv").click()
    lines = Path(download.value.path()).read_text(encoding="utf-8-sig").splitlines()
    rows = {row["name"]: row for row in csv.DictReader(lines)}
    rows = [rows[student.name.replace("=", "'=")] for student in students]
    assert [(int(row["before"]), int(row["after"])) for row in rows] == [
        tuple(sum(student.grade_answers(phase)) for phase in QUESTIONS) for student in students
    ]
    assert "".join(row["camp"] for row in rows) in ("111222", "222111")

    teacher.emulate_media(media="print")
    expect(teacher.get_by_test_id("codes")).to_be_hidden()
    expect(teacher.get_by_test_id("gain").first).to_be_visible()


def test_a_report_is_stored_without_unused_columns_and_shown_at_every_link(open_page, host):
    page = open_page("class.html?room=hall&seed=877&check=on&id=9b")
    names = ["Ana", "李雷", "Zoë"]
    rows = [build_row(name, 1, build_code(index)) for index, name in enumerate(names)]
    picker = page.get_by_test_id("class-file")
    picker.set_input_files({"name": "report.ods", "mimeType": "", "buffer": b"PK\3\4"})
    expect(page.get_by_test_id("class-problem")).to_contain_text("Excel or text format")
    page.get_by_test_id("codes").fill(format_text([HEADER, rows[0]]))
    expect(page.get_by_test_id("codes")).to_have_value(build_code(0) + "\n")
    workbook = format_workbook([HEADER, *rows[1:]])
    picker.set_input_files({"name": "report.xlsx", "mimeType": "", "buffer": workbook})
    expect(page.get_by_test_id("pupil-count")).to_have_attribute("data-value", "3")
    stored = page.evaluate("Object.values(localStorage).join()")
    assert "李雷" in stored
    assert "school.example" not in stored
    assert "January" not in stored

    page.goto(host.url + "class.html")
    assert read_names(open_panels(wait_until_idle(page), "marksheet")) == names


def test_text_pasted_during_start_up_survives_a_reload(open_page, context):
    other_tab = open_page("class.html")
    other_tab.get_by_test_id("codes").fill(build_code(0))
    assert read_value(other_tab, "pupil-count") == 1

    page = context.new_page()
    page.route("**/*.bin", lambda route: None)  # Python cannot start while these requests hang
    page.goto(other_tab.url)
    textarea = page.get_by_test_id("codes")
    expect(textarea).to_have_value(build_code(0))
    text = f"{build_code(0)}\n{format_text([HEADER, build_row('Ana', 1, build_code(1))])}"
    textarea.fill(text)
    page.reload()
    expect(textarea).to_have_value(text)
    expect(page.locator("html")).to_have_attribute("data-state", "loading")
    assert "school.example" not in page.evaluate("Object.values(localStorage).join()")

    other_tab.get_by_test_id("codes").fill(build_code(2))
    wait_until_idle(other_tab)
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    assert read_value(page, "pupil-count") == 3
    assert read_names(open_panels(page, "marksheet")) == ["", "", "Ana"]
    stored = page.evaluate("[localStorage, sessionStorage].map(Object.values).join()")
    assert "Ana" in stored
    assert "school.example" not in stored


def test_assessment_fits_a_phone_and_starts_before_python(open_page, context):
    pending_routes = []
    context.route("**/*.bin", lambda route: pending_routes.append(route))
    page = open_page("story.html?check=on", ready=False)
    page.set_viewport_size({"width": 360, "height": 640})
    for question in PRE_QUESTIONS:
        expect(page.get_by_role("heading", level=1)).to_have_text(str(question.text))
        expect(page.get_by_test_id("story-next")).to_be_disabled()
        page.get_by_label(str(question.options[question.correct_index].text)).check()
        click_buttons(page, "story-next")
    expect(page.locator(".step-teach")).to_be_visible()
    expect(page.get_by_test_id("story-back")).to_be_hidden()
    for route in pending_routes:
        route.continue_()
    context.unroute("**/*.bin")
    page.evaluate((fetch_npm_package("axe-core") / "axe.min.js").read_text(encoding="utf-8"))

    def choose(page):
        return "check-option-1" if page.get_by_role("radio").count() else "choose-a"

    def check_step(step):
        if step[:-1] == "after":
            stage = page.locator(".step-container")
            assert stage.evaluate("e => e.getBoundingClientRect().bottom + scrollY") <= 590
        if step in ("after5", "marks", "end"):
            assert page.evaluate(AXE_SCRIPT) == []
        if step == "marks":
            expect(page.get_by_test_id("check-score")).to_have_text(
                "You got 2 of 5. Before the story, you got 5."
            )

    assert "marks" in play_story(page, choose, check_step)
