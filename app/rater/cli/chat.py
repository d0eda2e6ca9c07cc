"""`rater chat`: model reward and true reward against the KL coefficient, for the chatbot."""

import json
from argparse import Namespace

from rater.cli.policy import format_curve_table
from rater.core.chatbot.lab import SETTING_RANGES, Settings, curve
from rater.errors import UserError
from rater.pages.common.chat_phrases import PROMPT_TEXTS, reply_text


def run_chat_command(args: Namespace) -> None:
    minimum, maximum = SETTING_RANGES["answers"]
    if not minimum <= args.answers <= maximum:
        raise UserError(f"--answers must be from {minimum} to {maximum:,}, not {args.answers}.")
    points = curve(Settings(answers=args.answers, seed=args.seed))
    rows = [
        {"beta": p.at, "kl": p.kl, "model_reward": p.model_reward, "true_reward": p.true_reward}
        for p in points
    ]
    if args.json:
        print(json.dumps({"curve": rows}, indent=2))
        return
    print(format_curve_table(rows), end="\n\n")
    print(PROMPT_TEXTS[points[0].replies[0].prompt].prompt)
    for point in (points[0], max(points, key=lambda p: p.true_reward), points[-1]):
        print(f"{point.at:>6g}  {reply_text(point.replies[0])}")
