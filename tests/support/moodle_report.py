"""Fixtures in the layout of Moodle's exported Interactions report."""

import csv
from io import BytesIO, StringIO
from random import Random

from openpyxl import Workbook
from support.samples import ENVIRONMENT, simulate_ratings

from rater.state.class_codes import ClassCodeFields, encode_code

HEADER = [
    *("Name", "Email address", "Attempt", "Started on", "Last accessed on", "Score"),
    "You Are the Rater",
    *(f"Response {index}" for index in range(12)),
]


def build_code(learner_id, answer_count=8):
    ratings = simulate_ratings(answer_count, Random(learner_id))
    return encode_code(ENVIRONMENT, 0, str(learner_id), ratings, ClassCodeFields(answer_count))


def build_row(name, attempt, code, email="student@school.example"):
    """`attempt` is None for a student who has not started."""
    if attempt is None:
        return [name, email, *"----", "Not attempted", *[""] * 12]
    timestamp = "Friday, 8 January 2027, 9:14 AM"
    parts = [code[:250], code[250:] and "~" + code[250:]]
    return [name, email, attempt, timestamp, timestamp, 80, "80/100", *"abcdabcdab", *parts]


def format_text(rows, delimiter="\t"):
    output = StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return output.getvalue()


def format_workbook(rows):
    workbook, output = Workbook(), BytesIO()
    for row in rows:
        workbook.active.append(row)
    workbook.save(output)
    return output.getvalue()
