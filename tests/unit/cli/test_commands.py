import json

import pytest
from support.samples import LLMFAO, needs_llmfao, read_published_scores

from rater.cli import main


def test_lesson(capsys):
    assert main(["lesson"]) == 0
    output = capsys.readouterr().out
    for expected in (
        "24 candidate",
        "-1.0274",
        "-0.4392",
        "-0.7325",
        "84%",
        "SSSSEESEEEE",
        "EEEEEESSSSS",
    ):
        assert expected in output


def test_policy(capsys):
    assert main(["policy", "--room", "Lesson", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["curve"]
    assert list(rows[0]) == ["beta", "kl", "model_reward", "true_reward"]
    assert rows[-1]["true_reward"] == pytest.approx(-16.6, abs=0.01)


@needs_llmfao
def test_fit(capsys):
    assert main(["fit", str(LLMFAO / "crowd-comparisons.csv"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert list(report["options"][0]) == ["name", "score", "error", "group"]
    assert {option["name"]: option["score"] for option in report["options"]} == pytest.approx(
        read_published_scores(), abs=0.02
    )
    assert (report["weights"], report["notes"]) == ([], [])


def test_user_errors_print_a_message_and_exit_1(capsys, tmp_path):
    (tmp_path / "lesson.toml").write_text('answers = "R1-ABC"')
    assert main(["fit", str(tmp_path / "absent.csv")]) == 1
    assert (
        main(["build", "--out", str(tmp_path / "out"), "--config", str(tmp_path / "lesson.toml")])
        == 1
    )
    errors = capsys.readouterr().err
    assert "absent.csv: No such file" in errors
    assert "“answers”" in errors
    assert not (tmp_path / "out").exists()
