"""The `rater` command. Subcommands import their modules lazily, to reduce start-up time."""

import io
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from rater.core.gridworld.rooms import ROOMS
from rater.errors import UserError


def _build_files(args: Namespace, format_name: str) -> dict[str, bytes]:
    from rater.site.config import read_config
    from rater.site.formats import BUILDERS_BY_FORMAT, BuildConfig
    from rater.site.translations import read_translation

    translation = args.translation and read_translation(args.translation)
    return BUILDERS_BY_FORMAT[format_name](
        BuildConfig(read_config(args.config), args.debug, translation)
    )


def _run_build(args: Namespace) -> None:
    from rater.site.output import publish_files

    files = _build_files(args, args.format)
    publish_files(files, args.out, args.format)
    target = args.out if args.format == "site" else args.out / next(iter(files))
    print(f"Wrote {target} ({sum(map(len, files.values())) / 1e6:.1f} MB)")


def _run_serve(args: Namespace) -> None:
    from rater.site.serve import serve_files

    if args.watch:
        from rater.site.watch import WatchedSite

        serve_files(WatchedSite(args.config, args.translation).get_file, args.port)
    else:
        serve_files(_build_files(args, "site").get, args.port)


def _run_lesson(_: Namespace) -> None:
    from rater.cli.lesson import format_lesson_report

    print(format_lesson_report())


def _run_policy(args: Namespace) -> None:
    from rater.cli.policy import compute_reward_curve, format_curve_table

    rows = compute_reward_curve(ROOMS[args.room])
    print(json.dumps({"curve": rows}, indent=2) if args.json else format_curve_table(rows))


def _run_chat(args: Namespace) -> None:
    from rater.cli.chat import run_chat_command

    run_chat_command(args)


def _run_fit(args: Namespace) -> None:
    from rater.cli.fit import run_fit_command

    run_fit_command(args)


def _build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="rater", description="Learn how machines learn from preferences.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    serve = commands.add_parser("serve", help="build the site and open it in a browser")
    serve.add_argument("--port", type=int, help="default: 8000, or any free port if that is busy")
    serve.add_argument("--watch", action="store_true", help="reload the page on each source edit")
    serve.set_defaults(run=_run_serve)

    build = commands.add_parser("build", help="write the site, ready for any static host")
    build.add_argument(
        "--out", type=Path, default=Path("dist"), metavar="DIR", help="default: dist"
    )
    build.add_argument("--format", choices=("site", "single", "scorm"), default="site")
    build.set_defaults(run=_run_build)
    for command in (serve, build):
        command.add_argument(
            "--config", type=Path, metavar="FILE", help="default settings, as TOML"
        )
        command.add_argument(
            "--translation", type=Path, metavar="FILE", help="a .po file, as the only language"
        )
        command.add_argument("--debug", action="store_true", help="keep Python's tracebacks")

    lesson = commands.add_parser("lesson", help="print the results of lesson 1")
    lesson.set_defaults(run=_run_lesson)

    policy = commands.add_parser("policy", help="print reward and drift as the leash loosens")
    policy.add_argument("--room", type=str.lower, choices=ROOMS, default="gap", help="default: gap")
    policy.set_defaults(run=_run_policy)

    chat = commands.add_parser("chat", help="print the same for a chatbot and a simulated rater")
    chat.add_argument("--answers", type=int, default=12, metavar="N", help="default: 12")
    chat.add_argument("--seed", type=int, default=0, metavar="N", help="picks the rater's taste")
    chat.set_defaults(run=_run_chat)

    fit = commands.add_parser("fit", help="fit scores and weights to your own answers")
    fit.add_argument("answers", type=Path, metavar="ANSWERS", help="a CSV, JSON or .xlsx file")
    fit.add_argument("--options", type=Path, metavar="FILE", help="a table: name, then numbers")
    fit.add_argument(
        "--columns",
        default="",
        metavar="ROLE=HEADER,...",
        help="name the columns, with roles such as a, b, winner, loser, draw and count",
    )
    fit.add_argument("--sides", action="store_true", help="fit an advantage for the first side")
    fit.add_argument(
        "--encoding", default="", metavar="NAME", help="any Python codec; default: detected"
    )
    fit.set_defaults(run=_run_fit)
    for command in (policy, chat, fit):
        command.add_argument("--json", action="store_true", help="print JSON")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Windows pipes cannot otherwise encode U+2212
    args = _build_parser().parse_args(argv)
    try:
        args.run(args)
    except BrokenPipeError:
        return 0
    except (UserError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        print(f"rater: {message}", file=sys.stderr)
        return 1
    return 0
