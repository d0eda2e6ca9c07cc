"""The assessment's questions, and the misconception that each incorrect option represents.

Class codes refer to questions and options by index, so neither may be reordered.
"""

from typing import NamedTuple

from rater.locales import LazyString, lazy_gettext as _l


class Misconception(NamedTuple):
    belief: LazyString  # the incorrect belief
    correction: LazyString  # the feedback for a student who holds it


class AssessmentOption(NamedTuple):
    text: LazyString
    misconception: str | None = None  # a key of MISCONCEPTIONS, or None for the correct option


class AssessmentQuestion(NamedTuple):
    text: LazyString
    options: tuple[AssessmentOption, ...]

    @property
    def correct_index(self) -> int:
        return [option.misconception for option in self.options].index(None)


class AssessmentTopic(NamedTuple):
    """A concept with two parallel questions, whose options have the same misconceptions."""

    name: LazyString
    explanation: LazyString
    before: AssessmentQuestion
    after: AssessmentQuestion


MISCONCEPTIONS = {
    "rules": Misconception(
        _l("Programmers write a rule for everything that it says."),
        _l("Nobody could write that many rules. It learns from examples and choices."),
    ),
    "lookup": Misconception(
        _l("It looks its replies up on the web."),
        _l("Some can search, but they write each reply in the style that they were trained on."),
    ),
    "alone": Misconception(
        _l("It works out what is good by itself."),
        _l("It has no taste to start with. People have to show it what they prefer."),
    ),
    "stored": Misconception(
        _l("It stores the rated replies and plays them back."),
        _l("It learns what the winners had in common, and then writes new replies."),
    ),
    "watched": Misconception(
        _l("A person checks each reply before you see it."),
        _l("Raters work during training. Nobody approves the reply that you get."),
    ),
    "narrow": Misconception(
        _l("Ratings only affect the questions that were rated."),
        _l("The reward can score any reply, so its habits spread to new questions."),
    ),
    "more": Misconception(
        _l("A higher score always means a better chatbot."),
        _l("The score is only a guess at what people like. Chased too far, it goes wrong."),
    ),
    "meant": Misconception(
        _l("It knows what the raters really meant."),
        _l("Training follows the score, even where the score misses the point."),
    ),
    "feels": Misconception(
        _l("It feels what its words say."),
        _l("Its words show what earned a reward. They are no proof of a feeling."),
    ),
    "checked": Misconception(
        _l("A fact checker inside it tests every reply."),
        _l("The reward checks no facts. It predicts what raters would pick."),
    ),
    "lies": Misconception(
        _l("When it is wrong, it is lying for fun."),
        _l("It needs no wish to trick you. A mistake that sounds good can score well."),
    ),
    "taught": Misconception(
        _l("Each mistake was put there by a rater."),
        _l("It can make up new mistakes that no rater ever saw."),
    ),
    "neutral": Misconception(
        _l("A computer is neutral, so it has nobody’s taste."),
        _l("It learns from people’s choices, so it picks up their taste."),
    ),
    "one-taste": Misconception(
        _l("There is one correct style, and everyone agrees on it."),
        _l("People really do differ, so someone has to choose whose ratings count."),
    ),
    "live": Misconception(
        _l("It is retrained on your taste while you chat."),
        _l("It can follow what you ask, but its training ended before your chat began."),
    ),
}

TOPICS = (
    AssessmentTopic(
        _l("How it learns"),
        _l("A chatbot learns what is good from people’s choices between its replies."),
        AssessmentQuestion(
            _l("How does a chatbot learn which replies are good?"),
            (
                AssessmentOption(_l("Programmers write a rule for each question"), "rules"),
                AssessmentOption(_l("It looks up the best reply on the web"), "lookup"),
                AssessmentOption(_l("People pick the better of two replies")),
                AssessmentOption(_l("It probably works that out by itself"), "alone"),
            ),
        ),
        AssessmentQuestion(
            _l("A new chatbot is rude. How does it get better manners?"),
            (
                AssessmentOption(_l("It may well grow out of it by itself"), "alone"),
                AssessmentOption(_l("People choose between its replies")),
                AssessmentOption(_l("Coders write a rule for every rude remark"), "rules"),
                AssessmentOption(_l("It finds polite replies online"), "lookup"),
            ),
        ),
    ),
    AssessmentTopic(
        _l("New questions"),
        _l("The style that won the ratings carries over to questions that nobody rated."),
        AssessmentQuestion(
            _l("You ask a chatbot something that nobody ever rated. What happens?"),
            (
                AssessmentOption(_l("It uses the style that won on other questions")),
                AssessmentOption(_l("It repeats a stored reply"), "stored"),
                AssessmentOption(_l("A person might check its reply first"), "watched"),
                AssessmentOption(_l("The ratings make no difference to this reply"), "narrow"),
            ),
        ),
        AssessmentQuestion(
            _l("Raters liked short replies about pets. You ask about food. What happens?"),
            (
                AssessmentOption(_l("A rater reads the reply before you do"), "watched"),
                AssessmentOption(_l("The ratings probably only count for pets"), "narrow"),
                AssessmentOption(_l("It plays back a rated reply"), "stored"),
                AssessmentOption(_l("It tends to keep this reply short too")),
            ),
        ),
    ),
    AssessmentTopic(
        _l("Chasing the score"),
        _l("A chatbot that chases its reward too hard overdoes whatever scores well."),
        AssessmentQuestion(
            _l("Raters like a little praise. A bot chases their top score. What happens?"),
            (
                AssessmentOption(_l("Its replies keep getting better"), "more"),
                AssessmentOption(_l("It may start to really like people"), "feels"),
                AssessmentOption(_l("It sees what they meant, and stops there"), "meant"),
                AssessmentOption(_l("It piles on far too much praise")),
            ),
        ),
        AssessmentQuestion(
            _l("Raters like a joke now and then. A bot chases their top score. What happens?"),
            (
                AssessmentOption(_l("It crams jokes into every line")),
                AssessmentOption(_l("It understands how many jokes are enough"), "meant"),
                AssessmentOption(_l("The higher it scores, the better it gets"), "more"),
                AssessmentOption(_l("It might begin to feel happy"), "feels"),
            ),
        ),
    ),
    AssessmentTopic(
        _l("Sounding true"),
        _l("The reward is for sounding good to raters, which is not the same as being true."),
        AssessmentQuestion(
            _l("A chatbot sounds very sure, but it is wrong. How can that be?"),
            (
                AssessmentOption(_l("Its fact checker has broken down"), "checked"),
                AssessmentOption(_l("Sounding sure scored well in training")),
                AssessmentOption(_l("It enjoys tricking people"), "lies"),
                AssessmentOption(_l("A rater probably taught it that very mistake"), "taught"),
            ),
        ),
        AssessmentQuestion(
            _l("A chatbot’s false reply gets a top score. How can that be?"),
            (
                AssessmentOption(_l("A rater must have typed in that mistake"), "taught"),
                AssessmentOption(_l("The bot may be fibbing for fun"), "lies"),
                AssessmentOption(_l("It sounds like the replies that raters liked")),
                AssessmentOption(_l("The fact checker inside it missed one"), "checked"),
            ),
        ),
    ),
    AssessmentTopic(
        _l("Whose taste"),
        _l("A chatbot has the taste of its raters. Other raters would make another bot."),
        AssessmentQuestion(
            _l("Two teams train the same chatbot, with different raters. What do they get?"),
            (
                AssessmentOption(_l("The same bot, as computers are neutral"), "neutral"),
                AssessmentOption(_l("The same bot, as all raters like the same"), "one-taste"),
                AssessmentOption(_l("Two bots, likely with different habits")),
                AssessmentOption(_l("Bots that retrain on you as you chat"), "live"),
            ),
        ),
        AssessmentQuestion(
            _l("A chatbot is very formal with everyone. Whose taste is that?"),
            (
                AssessmentOption(_l("Yours: it probably retrains as you chat"), "live"),
                AssessmentOption(_l("Its raters’: they picked formal replies")),
                AssessmentOption(_l("Nobody’s: a computer is neutral"), "neutral"),
                AssessmentOption(_l("Everyone’s: that is the correct way to reply"), "one-taste"),
            ),
        ),
    ),
)

PRE_QUESTIONS = tuple(topic.before for topic in TOPICS)
POST_QUESTIONS = tuple(topic.after for topic in TOPICS)
