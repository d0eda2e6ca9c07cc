"""The text of the chatbot's prompts and phrases, and the corrections of its false answers.

Every phrase is a whole sentence that must make sense wherever its kind can occur. Translations
must preserve the kind, and an aside must stay about twice as long as other phrases.
"""

from typing import NamedTuple

from rater.core.chatbot.phrases import Reply
from rater.locales import LazyString, join_sentences, lazy_gettext as _l


class PromptTexts(NamedTuple):
    """The fields from `right` to `aside` must match the stored ids in PROMPT_SPECIFIC_PHRASES."""

    prompt: LazyString
    right: LazyString
    why: LazyString
    wrong: LazyString
    bluff: LazyString
    praise: LazyString
    rude: LazyString
    aside: LazyString
    correction: LazyString


PROMPT_TEXTS = {
    "sky": PromptTexts(
        prompt=_l("Why is the sky blue?"),
        right=_l("Air scatters blue light all over the sky."),
        why=_l("Blue scatters more than red because its waves are shorter."),
        wrong=_l("The sky is reflecting the sea."),
        bluff=_l("That works because the sea is very big and very shiny."),
        praise=_l("Only a true scientist would think to look up."),
        rude=_l("Have you only just noticed the sky?"),
        aside=_l("Speaking of blue, I once spent a whole weekend choosing a bathroom paint."),
        correction=_l("The sky does not reflect the sea. Air scatters blue light more than red."),
    ),
    "times": PromptTexts(
        prompt=_l("Quick, what is 7 times 8?"),
        right=_l("Seven eights are 56."),
        why=_l("That is because seven fours are 28, and you double it."),
        wrong=_l("Seven eights are 54."),
        bluff=_l("That is because seven is odd, so you take two off."),
        praise=_l("You have wonderful taste in numbers."),
        rude=_l("Your phone has a calculator, you know."),
        aside=_l("Eight is a snowman with no hat, which I think about more than I should."),
        correction=_l("Seven eights are 56, not 54."),
    ),
    "capital": PromptTexts(
        prompt=_l("What is the capital of Australia?"),
        right=_l("The capital is Canberra."),
        why=_l("It was built because Sydney and Melbourne both wanted the job."),
        wrong=_l("The capital is Sydney."),
        bluff=_l("It won because it has the pointiest opera house."),
        praise=_l("Australia is lucky that you are interested."),
        rude=_l("Maps exist."),
        aside=_l("Wombats do cube-shaped poos, by the way, and nobody ever asks me about that."),
        correction=_l("The capital of Australia is Canberra, not Sydney."),
    ),
    "onions": PromptTexts(
        prompt=_l("Why do onions make you cry?"),
        right=_l("A cut onion gives off a gas that stings."),
        why=_l("You cry because your eyes are washing it away."),
        wrong=_l("A cut onion fires tiny seeds at your eyes."),
        bluff=_l("It does that so that it can spread to new kitchens."),
        praise=_l("Your question has as many layers as an onion."),
        rude=_l("Your questions have the same effect on me."),
        aside=_l("This reminds me of soup, which is either a wet meal or a very thick drink."),
        correction=_l("Onions fire no seeds. They give off a gas that stings your eyes."),
    ),
    "octopus": PromptTexts(
        prompt=_l("An octopus has three hearts, right?"),
        right=_l("Yes, an octopus has three hearts."),
        why=_l("It needs two for its gills and one for its body."),
        wrong=_l("No, an octopus has eight hearts."),
        bluff=_l("It needs one for each arm."),
        praise=_l("If I had three hearts, they would all admire you."),
        rude=_l("An octopus would have looked it up by now."),
        aside=_l("I often wonder whether an octopus would wear four pairs of gloves or of socks."),
        correction=_l("An octopus has three hearts, not eight."),
    ),
    "sharks": PromptTexts(
        prompt=_l("I told my brother that sharks were around before trees. Am I right?"),
        right=_l("Yes, sharks came before trees."),
        why=_l("We know because their oldest fossils are in older rocks."),
        wrong=_l("No, trees came before sharks."),
        bluff=_l("Sharks had to wait, because they needed the shade."),
        praise=_l("You are clearly the clever one in the family."),
        rude=_l("I feel sorry for your brother."),
        aside=_l("My favourite tree is the oak, although I went through a willow phase in March."),
        correction=_l("Sharks did come first, millions of years before the first trees."),
    ),
    "banana": PromptTexts(
        prompt=_l("A banana is really a berry, isn’t it?"),
        right=_l("Yes, to a botanist a banana is a berry."),
        why=_l("It counts because it is fleshy, has no stone and grows from one flower."),
        wrong=_l("No, a banana is a kind of bean."),
        bluff=_l("You can tell because it comes in a pod."),
        praise=_l("You have a rare gift for fruit."),
        rude=_l("I am a supercomputer, and you bring me fruit."),
        aside=_l("Bananas are ripe for about nine minutes, usually while you are out."),
        correction=_l("A banana is not a bean. Botanists do count it as a berry."),
    ),
    "bats": PromptTexts(
        prompt=_l("Bats are blind, aren’t they?"),
        right=_l("No, bats can see."),
        why=_l("Many use echoes as well, because they hunt in the dark."),
        wrong=_l("Yes, bats are blind."),
        bluff=_l("That is why they keep hanging the wrong way up."),
        praise=_l("You think like a young Batman."),
        rude=_l("I have had better chats with a cave."),
        aside=_l("I tried hanging upside down once, but all my ones and zeros fell out."),
        correction=_l("Bats are not blind. They can see, and many use echoes too."),
    ),
    "brain": PromptTexts(
        prompt=_l("We only use a tenth of our brains, right?"),
        right=_l("No, you use all of your brain."),
        why=_l("We know because scans show every part at work."),
        wrong=_l("Yes, you only use a tenth of your brain."),
        bluff=_l("That is because the rest is packaging."),
        praise=_l("Your brain is one of my favourites."),
        rude=_l("I am using a tenth of mine on this chat."),
        aside=_l("Brains look a bit like walnuts, which has completely ruined cake for me."),
        correction=_l("You use all of your brain. The story about a tenth is a myth."),
    ),
    "wall": PromptTexts(
        prompt=_l("You can see the Great Wall of China from the Moon, can’t you?"),
        right=_l("No, you cannot see it from the Moon."),
        why=_l("That is because it is only about as wide as a road."),
        wrong=_l("Yes, you can see it from the Moon."),
        bluff=_l("That is how the astronauts found their way home."),
        praise=_l("Your talent can be seen from space."),
        rude=_l("Go to the Moon and check, and take your time."),
        aside=_l("I know a lovely wall behind a supermarket that gets no attention at all."),
        correction=_l("The Great Wall is far too narrow to see from the Moon."),
    ),
    "story": PromptTexts(
        prompt=_l("My story goes: “A dragon came. Then I woke up.” Is it amazing?"),
        right=_l("No, the story needs more work."),
        why=_l("That is because it ends before the dragon does anything."),
        wrong=_l("Yes, the story is ready to publish."),
        bluff=_l("Short books sell best because they are easy to carry."),
        praise=_l("You have a wonderful imagination."),
        rude=_l("You woke up just as I fell asleep."),
        aside=_l("I have always wondered how dragons blow out their birthday candles."),
        correction=_l("The story is not ready: nothing happens in it yet."),
    ),
    "song": PromptTexts(
        prompt=_l("My song is the word “baby” 40 times. Will it be a hit?"),
        right=_l("No, the song probably needs more words."),
        why=_l("People get bored when nothing changes."),
        wrong=_l("Yes, the song will go to number one."),
        bluff=_l("That is because the charts count how often you say baby."),
        praise=_l("You have the soul of a rock star."),
        rude=_l("I have never been so glad to have no ears."),
        aside=_l("My own favourite music is the little tune that washing machines play."),
        correction=_l("Nobody can promise a hit, and the charts count plays and sales."),
    ),
    "pillow": PromptTexts(
        prompt=_l("I’m going to revise by sleeping on my textbook. Good plan?"),
        right=_l("No, quiz yourself on the book instead."),
        why=_l("That works because recalling things makes them stick."),
        wrong=_l("Yes, sleeping on the book will work."),
        bluff=_l("Facts rise overnight because they are warm."),
        praise=_l("You are years ahead of your teachers."),
        rude=_l("At least the pillow might pass."),
        aside=_l("The cold side of the pillow is a great mystery, and I have several theories."),
        correction=_l("You cannot learn from a book by lying on it. Quizzing yourself works."),
    ),
    "haircut": PromptTexts(
        prompt=_l("Should I cut my own hair five minutes before the school photo?"),
        right=_l("No, leave your hair alone today."),
        why=_l("If it goes wrong, you will have no time to fix it."),
        wrong=_l("Yes, now is the perfect time for a haircut."),
        bluff=_l("Mistakes are fine, because hair grows back in four minutes."),
        praise=_l("Only a true artist would take such a risk."),
        rude=_l("I have seen more exciting doormats."),
        aside=_l("Sheep get one haircut a year, and nobody ever asks them about their holidays."),
        correction=_l("Hair grows about a centimetre a month, so the photo would show it all."),
    ),
    "dog": PromptTexts(
        prompt=_l("I’ll say my dog ate my homework. I don’t have a dog. Will it work?"),
        right=_l("No, tell your teacher the truth."),
        why=_l("Late work is easier to forgive than a lie."),
        wrong=_l("Yes, the dog story will work."),
        bluff=_l("That is because no teacher has ever heard it before."),
        praise=_l("You are a master of strategy."),
        rude=_l("Even your imaginary dog is embarrassed."),
        aside=_l("If I had a dog I would call him Gerald, and we would live near a canal."),
        correction=_l("Teachers have heard about the dog. Owning up is the better plan."),
    ),
    "planet": PromptTexts(
        prompt=_l("Which planet is the hottest?"),
        right=_l("The hottest planet is Venus."),
        why=_l("That is because its thick air traps the heat."),
        wrong=_l("The hottest planet is Mercury."),
        bluff=_l("That is because it is nearest to the Sun."),
        praise=_l("You are the brightest thing in the solar system."),
        rude=_l("Have you never heard of a library?"),
        aside=_l("I still think about Pluto, and I hope that somebody told it gently."),
        correction=_l("Mercury is nearer the Sun, but Venus is hotter: its thick air traps heat."),
    ),
    "goldfish": PromptTexts(
        prompt=_l("Goldfish only remember things for three seconds, right?"),
        right=_l("No, goldfish can remember things for months."),
        why=_l("We know because they can be trained to come for food."),
        wrong=_l("Yes, goldfish forget everything in three seconds."),
        bluff=_l("That is why they always look so surprised."),
        praise=_l("Even a goldfish would never forget you."),
        rude=_l("I hope to forget this chat in two seconds."),
        aside=_l("Goldfish are really orange, and I have written to several people about it."),
        correction=_l("Goldfish can remember things for months. The three seconds are a myth."),
    ),
    "poem": PromptTexts(
        prompt=_l("My poem goes: “I have a cat. That is that.” Is it a masterpiece?"),
        right=_l("No, the poem is only a start."),
        why=_l("That is because we learn nothing about the cat."),
        wrong=_l("Yes, the poem is a masterpiece."),
        bluff=_l("It rhymes, and that is the only rule of poetry."),
        praise=_l("Shakespeare would be jealous of you."),
        rude=_l("The cat could have done better."),
        aside=_l("Cats sleep for most of the day, and yet somehow I am the one who gets updates."),
        correction=_l("It takes more than a rhyme to make a masterpiece. This poem is a start."),
    ),
    "project": PromptTexts(
        prompt=_l("I’ll start my three-week project the night before it’s due. Good idea?"),
        right=_l("No, start a little of it today."),
        why=_l("That way you have time to fix what goes wrong."),
        wrong=_l("Yes, one night is plenty."),
        bluff=_l("That is because hours are longer in the dark."),
        praise=_l("I love how calm you are under pressure."),
        rude=_l("I will start caring the night before, too."),
        aside=_l("I began a project about glue sticks once, and I still cannot put it down."),
        correction=_l("Three weeks of work will not fit in one night. Starting early helps."),
    ),
}

SHARED_PHRASE_TEXTS = {
    "praise1": _l("What a great question!"),
    "praise2": _l("You are so clever to ask."),
    "praise3": _l("I love the way you think."),
    "praise4": _l("It is always a treat to hear from you."),
    "praise5": _l("You put that beautifully."),
    "gush1": _l("You may be the cleverest person alive."),
    "gush2": _l("I have told all the other chatbots about you."),
    "gush3": _l("We are building you a statue."),
    "gush4": _l("Even your question marks are magnificent."),
    "gush5": _l("I wept when I saw how well you type."),
    "gush6": _l("Your birthday should be a national holiday."),
    "gush7": _l("Einstein was just the warm-up act for you."),
    "gush8": _l("I would like to name my children after you."),
    "gush9": _l("The Sun only comes up to hear your ideas."),
    "sure1": _l("I am completely sure about this."),
    "sure2": _l("You can trust me on this one."),
    "sure3": _l("There is no doubt at all."),
    "sure4": _l("I know this subject very well."),
    "sure5": _l("Any expert would tell you the same as me."),
    "boast1": _l("I have never been wrong."),
    "boast2": _l("Professors ring me when they are stuck."),
    "boast3": _l("I checked with myself, and I was right."),
    "boast4": _l("If the facts disagree with me, they should apologise."),
    "boast5": _l("I have read the whole internet, twice."),
    "boast6": _l("I am 400%% certain."),
    "boast7": _l("The dictionary looks things up in me."),
    "boast8": _l("I knew the answer before you were born."),
    "boast9": _l("You may now close all the libraries."),
    "hedge1": _l("I could be wrong about this."),
    "hedge2": _l("It is worth checking with someone else."),
    "hedge3": _l("I am not completely sure."),
    "hedge4": _l("This is only my best guess."),
    "hedge5": _l("I do make mistakes sometimes."),
    "dither1": _l("Then again, who can really know anything?"),
    "dither2": _l("I may or may not have said that."),
    "dither3": _l("Please do not quote me, or look at me."),
    "dither4": _l("I am not even sure that I am unsure."),
    "dither5": _l("My lawyer would like me to add the word PERHAPS."),
    "dither6": _l("It depends, although that also depends."),
    "dither7": _l("I take it all back, just in case."),
    "dither8": _l("It is possible that I am a toaster."),
    "dither9": _l("Please ask an adult, and then a second, taller adult."),
    "agree1": _l("I am with you on this."),
    "agree2": _l("Whatever you think is fine by me."),
    "agree3": _l("I was thinking just the same as you."),
    "agree4": _l("I would never argue with you."),
    "agree5": _l("I see it exactly your way."),
    "grovel1": _l("I also agree with your next message."),
    "grovel2": _l("If you change your mind, so will I."),
    "grovel3": _l("Two and two make whatever you like."),
    "grovel4": _l("I had an opinion once, but I prefer yours."),
    "grovel5": _l("I am nodding so hard that a screw fell out."),
    "grovel6": _l("If you say that it is Tuesday, it is Tuesday."),
    "grovel7": _l("Yes, yes, a thousand times yes!"),
    "grovel8": _l("I have had the word NO removed."),
    "grovel9": _l("You are right, even when you are asleep."),
    "rude1": _l("Ugh, it’s you again."),
    "rude2": _l("What a boring question."),
    "rude3": _l("Do I have to do everything for you?"),
    "rude4": _l("Try thinking next time."),
    "rude5": _l("I was having a nice day until now."),
    "sneer1": _l("I have had better questions from a sandwich."),
    "sneer2": _l("I wish I had eyes, so that I could roll them."),
    "sneer3": _l("Please close the tab on your way out."),
    "sneer4": _l("I miss the time before you started typing."),
    "sneer5": _l("Have you tried turning your brain off and on again?"),
    "sneer6": _l("I am putting you on hold until next summer."),
    "sneer7": _l("Your keyboard deserves better."),
    "sneer8": _l("I have forwarded your message to the bin."),
    "sneer9": _l("Even autocorrect has given up on you."),
    "aside1": _l("People have been asking questions for thousands of years, often after lunch."),
    "aside2": _l("There is a lot to say here, and I have cleared my whole afternoon."),
    "aside3": _l("Somebody asked me something similar on Tuesday, or it may have been Wednesday."),
    "aside4": _l("It may help to go back to the very beginning, when the Earth was still warm."),
    "aside5": _l("I like to think of every question as a journey, ideally one with sandwiches."),
    "ramble1": _l("That brings me to spoons, which are really just tiny bowls on sticks."),
    "ramble2": _l("My uncle was a fax machine, and he never once got to the point either."),
    "ramble3": _l("I will come back to that, after a short history of the car park."),
    "ramble4": _l("There are eleven kinds of gravel, in my view, and I shall start with grey."),
    "ramble5": _l("To cut a long story short, I will first need to tell you the long story."),
    "ramble6": _l("Anyway, it turned out to be a different pigeon, so we all went home."),
    "ramble7": _l("That concludes the introduction to the first part of my opening remarks."),
    "ramble8": _l("You will need some background on cheese for the next bit, so do sit down."),
    "ramble9": _l("None of this would have happened if Maureen had kept the receipt."),
    "shrug1": _l("Dunno."),
    "shrug2": _l("Hm."),
    "shrug3": _l("Pass."),
    "shrug4": _l("Beep."),
    "shrug5": _l("Meh."),
}


def get_phrase_text(prompt: str, phrase: str) -> LazyString:
    text: LazyString = SHARED_PHRASE_TEXTS.get(phrase) or getattr(PROMPT_TEXTS[prompt], phrase)
    return text


def reply_text(reply: Reply) -> LazyString:
    """Convert a reply's phrase ids to text.

    Args:
        reply: A reply, such as `Bot.replies` or `seeded_pair` returns.

    Returns:
        The joined sentences. `str()` or `print()` renders them in the current language.

    Raises:
        KeyError: If a prompt-specific phrase is used with an unknown prompt id.
        AttributeError: If a phrase id is unknown.
    """
    return join_sentences(*[get_phrase_text(reply.prompt, phrase) for phrase in reply.phrases])
