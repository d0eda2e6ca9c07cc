import pytest
from support.samples import make_room
from support.sections import request_sections

from rater.core.gridworld.rooms import HALL
from rater.errors import UserError
from rater.site.config import read_config
from rater.state.settings import parse_settings


@pytest.mark.parametrize(
    ("room", "cause"),
    [
        ("#####/#R#B#/#####", "cannot reach"),
        ("R.R/..B", "2 robots"),
        ("R../...", "no bin"),
        ("R../..../..B", "Row 2 of the room is 4 wide"),
        ("#####/#R.B#/#####", "only one possible route"),
        ("R./.B", "same features"),
        ("/".join(make_room(31)), "limit is 30 × 30"),
        ("R?./..B", "“?”"),
        ("kitchen", "no room called “kitchen”"),
    ],
)
def test_invalid_room_error_names_the_cause(room, cause):
    assert cause in request_sections(["rate.question"], settings={"room": room})["message"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("seed", "-1"),
        ("questions", "501"),
        ("theme", "pink"),
        ("hide", "nav,roof"),
        ("id", "a b"),
        ("origin", "*"),
        ("origin", "https://a.example/page"),
        ("answers", "R1-X"),
        ("start", "teach"),
    ],
)
def test_invalid_value_error_names_the_setting(name, text):
    assert f"“{name}”" in request_sections(["rate.question"], settings={name: text})["message"]


def test_config_and_url_give_equal_settings(tmp_path):
    config = tmp_path / "lesson.toml"
    rows = "\r\n".join(f"  {row.lower()}" for row in HALL)
    config.write_bytes(
        f'\ufeffSeed = 7\nhide = ["nav", "quiz"]\ntheme = "Dark"\nroom = """\n{rows}\n"""'.encode()
    )
    url_parameters = {
        "seed": "7",
        "hide": "nav,quiz",
        "theme": "dark",
        "room": "hall",
        "utm_source": "mail",
    }
    assert parse_settings(read_config(config)) == parse_settings(url_parameters)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sead = 1", "“sead”"),
        ("seed = 1.5", "“seed”"),
        ("seed = true", "“seed”"),
        ("seed = ", "TOML"),
        ("version = 2", "version"),
    ],
)
def test_invalid_config_error_names_the_cause(tmp_path, text, cause):
    (tmp_path / "lesson.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_config(tmp_path / "lesson.toml")
