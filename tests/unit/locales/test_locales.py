"""Tests the message catalogs, and that stored data and results are language-independent."""

import re
from contextlib import contextmanager
from random import Random

import pytest
from babel import Locale
from babel.numbers import format_decimal, format_percent
from support.samples import simulate_ratings
from support.sections import get_view, make_answer_events, make_drafts, make_event

from rater.errors import UserError
from rater.locales import (
    ENGLISH,
    LANGUAGES,
    format_list,
    format_number,
    format_percentage,
    format_signed,
    join_sentences,
    lazy_gettext as _l,
    lazy_ngettext,
    set_catalog,
)
from rater.pages.assessment.questions import POST_QUESTIONS, PRE_QUESTIONS
from rater.pages.common.chat_phrases import PROMPT_TEXTS, SHARED_PHRASE_TEXTS
from rater.pages.own.table_registry import SNACKS_STREAM, format_snack_table
from rater.site.extraction import extract_messages, serialize_catalog
from rater.site.render import get_jinja_environment
from rater.site.translations import (
    ENGLISH_PO_PATH,
    LOCALE_DIRECTORY,
    find_translation_errors,
    list_forms,
    load_catalog,
    read_po_file,
    read_translation,
)
from rater.tables.files import open_text
from rater.tables.layouts import infer_answer_schema
from rater.tables.options import infer_option_schema, read_options

TRANSLATED_LANGUAGES = list(LANGUAGES)[1:]
GERMAN_PO_HEADER = (
    'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=utf-8\\n"\n\n'
)
CHAT_LINE_TEMPLATES = [
    "Ann: {}",
    "Inés: aquí está mi código {}",
    "João - {}",
    "Zoé\xa0: voilà {}",
    "李明\uff1a{}\u3002",
    "\u200fليلى: \u202a{}\u202c",
]


@contextmanager
def use_language(language):
    set_catalog(load_catalog(language) if isinstance(language, str) else language)
    try:
        yield
    finally:
        set_catalog(ENGLISH)


def strip_bidi_marks(text):
    return re.sub("[\u2066-\u2069\u200e]", "", str(text))


def test_english_catalog_is_up_to_date():
    assert ENGLISH_PO_PATH.read_bytes() == serialize_catalog(extract_messages()), (
        "run: python3 build.py words"
    )
    assert {path.stem for path in LOCALE_DIRECTORY.glob("*.po")} == set(LANGUAGES)


@pytest.mark.parametrize("language", TRANSLATED_LANGUAGES)
def test_catalog_has_every_message_with_valid_placeholders(language):
    messages = [item for item in read_po_file(LOCALE_DIRECTORY / f"{language}.po") if item.id]
    expected_ids = {item.id for item in read_po_file(ENGLISH_PO_PATH) if item.id}
    actual_ids = {item.id for item in messages if not item.fuzzy and all(list_forms(item.string))}
    assert actual_ids == expected_ids
    assert [(item.id, error) for item in messages for error in find_translation_errors(item)] == []
    assert load_catalog(language)["language"] == language


@pytest.mark.parametrize("language", LANGUAGES)
def test_number_formats_match_cldr(language):
    locale, rng = Locale.parse(language, sep="-"), Random(1)
    with use_language(language):
        for value in (round(rng.uniform(0, 10 ** rng.randrange(8)), 2) for _ in range(50)):
            assert strip_bidi_marks(format_number(value)) == format_decimal(value, locale=locale)
        assert strip_bidi_marks(format_percentage(0.37)) == strip_bidi_marks(
            format_percent(0.37, locale=locale)
        )


@pytest.mark.parametrize("language", LANGUAGES)
def test_plural_form_of_each_count_matches_cldr(language):
    """The site pluralises integers only. CLDR's category for exact millions has no .po form."""
    get_category = Locale.parse(language, sep="-").plural_form
    counts = [*range(1200), *Random(0).sample(range(1200, 1_000_000), 200)]
    category_order = ["zero", "one", "two", "few", "many", "other"]
    categories = sorted(set(map(get_category, counts)), key=category_order.index)
    messages = {} if language == "en" else {"one": categories}
    with use_language(load_catalog(language) | {"messages": messages}):
        for count in counts:
            assert str(lazy_ngettext("one", "other", count)) == get_category(count), count


def test_lazy_string_uses_current_catalog_with_english_fallback():
    cats = [lazy_ngettext("%(n)s cat", "%(n)s cats", n) for n in (1, 1002, 5, 1.5)]
    text = _l("I see %(cats)s.", cats=format_list(cats))
    polish_plurals = [
        0 if n == 1 else 1 if n % 10 in (2, 3, 4) and n % 100 // 10 != 1 else 2 for n in range(200)
    ]
    messages = {"%(n)s cat": ["%(n)s kot", "%(n)s koty", "%(n)s kotów"]}
    with use_language(ENGLISH | {"messages": messages, "plurals": polish_plurals}):
        assert str(text) == "I see 1 kot, 1,002 koty, 5 kotów and 1.5 kotów."
    assert str(text) == "I see 1 cat, 1,002 cats, 5 cats and 1.5 cats."


def test_arabic_isolates_arguments_and_chinese_omits_spaces():
    with use_language("ar"):
        text = _l("%(a)s %(b)s %(c)s", a=format_signed(-1.5), b="C++", c=format_number(3))
        assert str(text) == "\u2066−1.50\u2069 \u2068C++\u2069 3"
    with use_language("zh-Hans"):
        assert " " not in str(
            join_sentences(SHARED_PHRASE_TEXTS["praise1"], SHARED_PHRASE_TEXTS["sure3"])
        )


@pytest.mark.parametrize("language", TRANSLATED_LANGUAGES)
def test_phrases_are_distinct_and_length_does_not_reveal_answers(language):
    with use_language(language):
        for topic in PROMPT_TEXTS.values():
            phrases = [str(text) for text in (*topic, *SHARED_PHRASE_TEXTS.values())]
            assert len(set(phrases)) == len(phrases)
        for questions in (PRE_QUESTIONS, POST_QUESTIONS):
            for extreme in (min, max):
                guessable_count = 0
                for question in questions:
                    lengths = [len(str(option.text)) for option in question.options]
                    guessable_count += lengths[question.correct_index] == extreme(lengths)
                assert guessable_count <= 2


def rate_snacks(log, count, rng):
    for _ in range(count):
        queue = get_view("own.question", log)["queue"]
        (a, b), next_index = queue["pairs"][0], queue["start"] + 1
        chose_a = rng.choice([0, 1])
        log.append(make_event(SNACKS_STREAM, "answer", a=a, b=b, chose=chose_a, next=next_index))


def get_scores(log):
    [group] = get_view("own.results.preferences", log)["results"]["groups"]
    return [round(stripe["value"], 6) for stripe in group["bars"]]


def test_snack_pairs_and_scores_are_language_independent():
    rate_snacks(english_log := [], 30, Random(0))
    log, rng = [], Random(0)
    for language in LANGUAGES:
        with use_language(language):
            rate_snacks(log, 5, rng)
    assert [(e["a"], e["b"]) for e in log] == [(e["a"], e["b"]) for e in english_log]
    for language in LANGUAGES:
        with use_language(language):
            assert get_scores(log) == get_scores(english_log)
            queue = get_view("own.question", log)["queue"]
            assert queue["cards"][queue["pairs"][0][0]] in format_snack_table()


def test_edited_snack_table_keeps_answers_across_languages():
    rate_snacks(log := [], 8, Random(0))
    with use_language("es"):
        log += make_drafts({"own-snack-table": format_snack_table() + "Churros, 90, 8, 1"})
        log += make_drafts(dict(get_view("own.question", log)["draft_updates"]))
        rate_snacks(log, 8, Random(1))
    for language in LANGUAGES:
        with use_language(language):
            view = get_view("own.question", log)
        assert (view["statuses"][0]["answer_count"], view["unmatched_note"]) == (16, None)


def test_language_setting_changes_only_the_lang_parameter():
    views = [
        get_view(
            "teach.builder", controls={"lang": code}, client_context={"here": "https://a.example/"}
        )
        for code in ("auto", "fr")
    ]
    default_link, french_link = (view["links"]["link"] for view in views)
    assert french_link == default_link.replace("?", "?lang=fr&")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            GERMAN_PO_HEADER + 'msgid "Row %(row)s"\nmsgstr "Zeile"',
            "line 4: .*“Row %.row.s” lacks %.row.s",
        ),
        (GERMAN_PO_HEADER + 'msgid "Row %(row)s"\nmsgstr "%(row)s %(zeile)s"', "has %.zeile.s"),
        (GERMAN_PO_HEADER + 'msgid "All"\nmsgstr "100 %"', "must be written %%"),
        (GERMAN_PO_HEADER + 'msgid "A <b>leash</b>"\nmsgstr "Eine <b>Leine"', "other tags"),
        (GERMAN_PO_HEADER + "Hallo", "not a valid .po file"),
        (
            GERMAN_PO_HEADER.replace("de\\n", "de\\nPlural-Forms: nplurals=2; plural=n;\\n"),
            "one of 2 forms",
        ),
        ('msgid "Yes"\nmsgstr "Ja"', "must name a language"),
    ],
)
def test_invalid_translation_error_names_the_cause(tmp_path, text, cause):
    (file := tmp_path / "de.po").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_translation(file)


def test_quotation_marks_in_translations_are_escaped():
    template = get_jinja_environment().from_string("""<i title="{{ _('Close') }}">""")
    with use_language(ENGLISH | {"messages": {"Close": ['"Zu"']}}):
        assert template.render() == '<i title="&quot;Zu&quot;">'


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("nombre;precio\nTé;1,5\nCafé;20\nAgua;0,25", "Té"),
        ("produit;nombre\nThé;1,5\nCafé;20\nEau;0,25", "Thé"),
        ("名称\uff0c价格\n茶\uff0c\uff11.5\n咖啡\uff0c20元\n水\uff0c0.25", "茶"),
        ("الاسم، السعر\nشاي، \u0661\u066b\u0665\nقهوة، ٢\u0660\nماء، 0.25", "شاي"),  # noqa: RUF001
    ],
)
def test_option_table_parses_localized_digits_and_separators(text, name):
    grid = open_text(text)
    options = read_options(grid, infer_option_schema(grid))
    assert sorted(options.values) == [[0.25], [1.5], [20]]
    assert options.values[options.names.index(name)] == [1.5]


@pytest.mark.parametrize("language", LANGUAGES)
def test_translated_answer_table_placeholder_parses(language):
    with use_language(language):
        grid = open_text(f"{_l('winner, loser')}\n{_l('Tea, Coffee')}")
    assert infer_answer_schema(grid).roles == ("winner", "loser")


def test_named_codes_from_every_language_reach_the_gradebook():
    lines, names = [], ["Ann", "Inés", "João", "Zoé", "李明", "ليلى"]
    for index, (language, template) in enumerate(zip(LANGUAGES, CHAT_LINE_TEMPLATES, strict=True)):
        with use_language(language):
            log = make_answer_events(simulate_ratings(5, Random(index)))
            view = get_view("rate.history.class_code", log, controls={"pupil-name": names[index]})
            lines.append(template.format(view["code"]))
    rows = get_view("classroom.assessment.gradebook", controls={"codes": "\n".join(lines)})["rows"]
    assert [row["name"] for row in rows] == names
