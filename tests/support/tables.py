"""Parses tables with their inferred schemas, as the own page and `rater fit` do by default."""

from pathlib import Path

from rater.tables.answers import collect_name_keys, read_answers
from rater.tables.files import open_file, open_text
from rater.tables.layouts import infer_answer_schema
from rater.tables.options import infer_option_schema, read_options

SAMPLE_DIRECTORY = Path(__file__).parent / "files"


def parse_pasted_options(text, **overrides):
    table = open_text(text)
    return read_options(table, infer_option_schema(table, overrides))


def load_dataset(answer_bytes, option_bytes=None):
    table = open_file("answers.csv", answer_bytes)
    schema, options = infer_answer_schema(table), None
    if option_bytes:
        option_table = open_file("options.csv", option_bytes)
        option_schema = infer_option_schema(option_table, {}, collect_name_keys(table, schema))
        options = read_options(option_table, option_schema)
    return read_answers(table, schema, options)
