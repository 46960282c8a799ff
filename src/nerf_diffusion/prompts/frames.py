"""The shapes of sentences, as patterns over words and these stand-ins, each followed by a space.

THING is a feature or an edit, MOD a colour or a quality, SEEN a visible thing that cannot be made, and OTHER any other
word that cannot be read. CHILD is a young person, YOUTH any other sign of being one, and NUMBER a number below 18.
PERSON, PICTURE, OCCASION and IMPRESSION are what they say. Most verbs have lost their endings, and adverbs are gone.
"""

import re
from enum import Enum, auto

from nerf_diffusion.prompts.terms import unwrapped


class Kind(Enum):
    """Of a stretch of a prompt."""

    FRAGMENT = auto()  # a pink bob; job interview tomorrow
    REQUEST = auto()  # give me a beard
    STATEMENT = auto()  # my sister is getting married
    REASON = auto()  # for the reunion; because I lost a bet
    EFFECT = auto()  # to make my wife laugh
    LIKENESS = auto()  # like Ariel; so I look like a pirate


WORDS: set[str] = set()
"""Those that the patterns mention, which stand for themselves."""


def _frame(*choices: str) -> re.Pattern[str]:
    pattern = "|".join(map(unwrapped, choices))
    WORDS.update(re.findall(r"(?<![\\<])\b[a-z]{2,}", pattern))
    return re.compile(rf"(?<!\S)(?:{pattern})")


_START = r"(?:^|(?<=[,.] )|(?<=\band )|(?<=\bbut )|(?<=\bso ))(?:(?:well|ok|okay|oh|hi|hey|sorry|please|lol) )*"
_WHO = r"(?:i|we|you|he|she|they|it|this|that|people|everyone)"
_NOT = r"(?:dont|doesnt|didnt|cant|couldnt|wont|wouldnt|shouldnt|isnt|arent|wasnt|werent|havent|hasnt|hadnt)"
_THE = r"(?:my|the|this|these|that|those)"
_NOUN = r"(?:OTHER |SEEN )"
_EDIT_SOON = r"(?=(?:(?!OCCASION|OTHER|SEEN|i )\w+ ){0,4}(?:THING |MOD (?!OCCASION |OTHER |PERSON )))"
_EDIT_NEXT = r"(?:(?:an?|some|to|be|have|look|wear|MOD|IMPRESSION) )*THING "
_FINITE = rf"""(?:is|are|was|were|has|have|had|will|would|did|does|do|can|could|{_NOT}|got|never|keep|still|say|said
    |think|thought|reckon|tell|told|want|love|like|hate|prefer|dare|bet|ask|beg|suggest|recommend|insist|swear|made|need
    |look|feel|seem|start|come|came|went|gave|took|set|know|lives|died|left|moved|called|met|saw|found|sent|bought)"""
_PURPOSE = r"""(?:OTHER|impress|convince|persuade|show|go with)
    [ ](?:(?:an?|my|the|some|all my) (?:PERSON|CHILD|OCCASION|OTHER)|people|everyone|them|it|this|to|on|for)
    |(?:take|bring) (?:it |this )?to|use (?:it |this )?(?:as|for|on|in)"""

ORDER = _frame(
    r"(?:can|could|would|will|should|does|did|might|may) (?:you|i|we|he|she|it|this|that) |do (?:you|i) ",
    r"(?:give|show|make|let|turn|put) (?:me|him|my) |lets |what if \w+ |(?:how|what) about |please ",
)
"""Starts a request even in the middle of a reason."""

_MAKE_BELIEVE = _frame(
    r"""(?:if|imagine|pretend|suppose|wish) (?:that )?(?:i|he|she)
    [ ](?:was|were|had|am|is|got|have|has|remove|shave|shaved|dyed|went|didnt wear|didnt have) """,
    r"(?:it|this|PICTURE) so (?:that )?(?:i|he|she) (?:am|is|have|has|look) ",
)
_EFFECT = _frame(
    r"(?:to|(?:it|that|this) (?:will|would|should)) make (?:my (?=PERSON|CHILD)|people |everyone |them )",
    r"(?:(?<=THING )|(?<=if it )|(?<=whether it ))(?:would|will|might) (?:make (?:me|him|my) |(?=THING [,.]|THING $))",
)
_GOAL = _frame(rf"(?:to make (?:me|him|my)|to|so (?:that )?{_WHO}(?: can| will| would)?) look like ")
_COURTESY = _frame(r"if (?:you|that|possible) |if it is (?:not|ok|okay|possible) ", rf"to (?:{_PURPOSE}) ")
_REASON = _frame(
    rf"(?:because|cause|cuz|cos|coz|since|until|till|unless|ahead of|in case) (?:{_WHO} )?",
    rf"(?:before|(?<!am )after) (?!an? (?:OTHER|SEEN) )(?:{_WHO} )?",
    r"(?:how|what|whether|if) (?:my (?:PERSON|CHILD)|people|everyone|anyone|they) (?!would look|will look|look|had)",
    r"for (?=(?:\w+ )?OCCASION )|(?<!\bgo )(?<!\bopt )(?<!\bask )(?<!\bhope )(?<!\btime )(?<!\bam look )for ",
)
_LIKENESS = _frame(
    rf"(?<!\bi )(?<!\bwould )(?<!\bdont )(?<!\bfeel )(?<!\bPERSON )like (?:when |the one )?(?:{_WHO} )?",
    rf"(?:as if|as though|kind of like|sort of like) (?:{_WHO} )?",
)
_SUBJECT = _frame(
    r"(?:i|we|he|she|everyone|everybody|people|nobody) (?:(?:am|are|was|have|has|been|put|shave|dye|remove) )*",
    r"(?:though|although) (?=my |i (?:am|have) )(?:i )?",
    rf"""{_START}(?:it|this|that|they|there|you)
    [ ](?=is |was |are |were |ha(?:s|ve) (?!to)|{_NOT} |look |feel |make me |OTHER (?:my|me|the) )""",
    rf"{_START}(?:{_THE}|all my) (?:\w+ ){{1,3}}?(?:and i )?(?={_FINITE} )|{_START}{_THE} THING (?=OTHER )",
    rf"{_START}(?:an? )?(?:PERSON|OCCASION|OTHER) (?={_FINITE} )|{_START}THING (?=(?:is|are) (?:too|good|great|ok) )",
    rf"(?:(?<=OTHER )|(?<=OCCASION )){_THE} PERSON (?={_FINITE} |should )",
    rf"{_START}(?:got|feeling|been|never (?:had|been|try)|havent|used to|hate|go to|sick|tired|bored) ",
)
_ASKING = _frame(
    r"(?:want|need|wish|fancy|crave|prefer|wonder|curious|imagine|consider|tempted|dream|require|picturing) ",
    r"(?:would|could|can|might|will|to) (?:be )?(?:wear|use|have|do with|sport|rock) (?=an? |some )",
    r"(?:(?<=am )|(?<=was ))think (?=an? |OTHER |SEEN |MOD )|(?:(?<=he )|(?<=PERSON ))(?:get|wear) ",
    r"(?:should|must|has to|interested in|suggest|recommend|give|add|put|remove|shave|dye) |see (?=me|how|what|if)",
    rf"{_START}(?:make|turn|change|take|keep|show|try|cut|get|lose|swap|replace|use|apply|fix) ",
    rf"{_START}MOD (?=it |them |my |the )",
    r"(?:would|will) (?:like|love|rather|look|suit|go|have|take) |dont want (?=my|the|a|THING)",
    r"(?:think|toying with|dream) (?:about|of) |feel like |decide on |to look |try (?:an?|on|out) ",
    r"(?<=am )(?:look for|after) |(?:go|opt|hope|ask) for (?!an? OCCASION)",
    rf"""(?:go|get|grow|try|see|be|to have|to wear|to cut|think|say|said|reckon|love|like(?! my)|would|will|for|leaning
    |decide|pick|choose|have to) (?!my THING (?:[,.]|but)|the THING but){_EDIT_SOON}""",
)
OPENERS = (
    (Kind.EFFECT, _EFFECT),
    (Kind.LIKENESS, _GOAL),
    (Kind.REQUEST, ORDER),
    (Kind.REASON, _COURTESY),
    (Kind.REQUEST, _MAKE_BELIEVE),
    (Kind.REASON, _REASON),
    (Kind.LIKENESS, _LIKENESS),
    (Kind.STATEMENT, _SUBJECT),
    (Kind.REQUEST, _ASKING),
)
"""What starts a stretch of each kind. The first that matches wins."""

NEGATED = _frame(
    rf"""(?:not|no|never|{_NOT}|hate|refuse|scared|afraid|terrified|nervous|chicken|stop|quit|forgot|forget|banned|avoid
    |against) (?:(?!OCCASION|OTHER)\w+ ){{0,3}}$"""
)
SAME_SUBJECT = _frame(r"^(?:and|but) (?:still |it )?(?:look|feel|am|hate|miss|regret|got|never|havent|cant) ")
LIST_ITEM = _frame(r"^(?:(?:,|and|with) )+(?:(?:wear|have|an?|my|some) )*(?:(?:MOD|THING) )+$")

# Words that only point to the person or a thing in the photo: "give the old captain a cap", "trim my patchy beard".
WHOM = _frame(
    rf"{_THE} (?P<pointer>(?:MOD |THING |OTHER |SEEN |IMPRESSION ){{1,2}}PERSON )",
    rf"""(?:give|want|need|make|let|turn) {_THE} (?P<noun>(?:MOD |THING |{_NOUN})?{_NOUN})
    (?=an? |some |to have |into |(?:to )?look |THING (?:$|[,.]|and|with))""",
    rf"(?<!on )(?<!in ){_THE} (?P<subject>{_NOUN}{{1,2}})(?=(?:is|has|should|must|need|want|wear) {_EDIT_NEXT})",
    r"(?:give|make) (?P<name>OTHER )(?=an? |some |look )",
)
OWN_THING = _frame(
    rf"""(?:make|turn|dye|change|cut|MOD|remove|shave|off|of|keep|lose|ditch|swap|replace) {_THE}
    [ ](?P<description>(?:MOD |OTHER |SEEN |IMPRESSION )+)THING """
)

# Statements about the photo as it is.
LONGING = _frame(
    r"(?:have|has|had|^) ?never |havent |hasnt |cant (?:grow|get) |(?:never|not) been able to |miss |used to ",
    r"(?:scared|afraid|terrified|nervous|chicken|brave enough|courage|guts|nerve) (?:to|of) ",
)
OWNED = _frame(rf"{_THE} (?:MOD )*THING ")
LACKING = _frame(r"^(?:i|he|she) (?:(?:am|is|was) not|never|wasnt|isnt|dont have|dont wear|doesnt have) ")
HAVING = _frame(r"(?:dont (?:have|wear|need)|doesnt have|has|have|had|wear|wore) (?=an? |MOD |THING )")
DISLIKE = _frame(
    r"not (?:a fan of|keen on) |too (?=MOD|THING)",
    r"(?:sick|tired|bored|fed up|done|had enough) (?:of|with) |hate |cant stand |(?:dont|doesnt) like ",
    r"^i (?:have )?(?:stop|quit) ",
)
DESCRIPTION = _frame(
    r"""(?:have|has|had|got|wear|worn|wore|am|is|are|was|were|been|look|feel|(?:love|like) (?:my|the(?= THING $)))
    [ ](?:(?:an?|some|my|the|this|these|same|IMPRESSION|(?:OTHER|SEEN)(?= MOD| THING)) )*(?:THING|MOD) """,
    rf"^(?:\w+ )?{_THE} (?:\w+ )*THING (?:is|are|was|were|has|have|look|feel|make|came|OTHER) ",
    r"^\w+ THING $|^THING (?:is|are) |^i (?:dyed|shaved|cut|put|dye|shave|remove|went|made|took) ",
)
SUPPOSING = _frame(r"(?:would|will|should|could|to|with|without) (?:\w+ )*?(?:THING|MOD) ")
PERSONAL = _frame(r"^(?:i|he|she|my) .*OTHER ")
GIVEN = _frame(r"^(?:because|since|though|although) ")
AS_IT_IS = _frame(r"^(?:i|we) |look |been |was ")

# Small talk, and what looks like it but is not.
_NOUNS = r"(?:(?:an?|some|the|my|no|more) )*(?:(?:MOD|OTHER|SEEN|IMPRESSION|PERSON|PICTURE|look|style|effect|filter) )+"
_PREPOSITION = r"(?:(?:of|in|on|at|as|into|from|to|wear|OTHER(?= an? )) )+"
BARE_PHRASE = _frame(
    rf"""^(?:(?:[,.]|and|but|or|with|plus|also|then|so) )*(?:{_NOUNS})?(?:(?:me|him|it) (?:OTHER )?)?
    (?:{_PREPOSITION}(?:{_NOUNS}|(?:an? |the )?OCCASION ))*(?:too )?$"""
)
"""With no verb or pronoun of its own, it may be one more item in a list of edits."""

OTHER_CHILD = _frame(
    r"^since (?:i (?:was|left) )?(?:an? )?(?:CHILD|YOUTH) $|^i (?:had|was) .*(?:THING|MOD) (?:as an? CHILD|in YOUTH) $",
    rf"^(?:because |so |to \w+ |what |how )?my CHILD (?:$|(?:{_FINITE}|OTHER|THING) )|^for my CHILD OCCASION ",
)
"""A child who is not the person in the photo, or not as they are now."""

CAPTION = _frame(
    r"^(?:he|she|it|they|there|the \w+) (?:is|are|has|have) (?!.*(?:OCCASION|for|my) ).*SEEN ",
    rf"(?:(?:see|picture|imagine) (?:me|myself|him) (?:in|as|with)|think|thought|reckon) (?:an?|some) (?:MOD )?{_NOUN}",
    rf"^(?:it|they) (?:is got|has|have) an? {_NOUN}|^i (?:mean|am talking) ",
    r"^i am (?:in|on|wear) .*SEEN |SEEN (?:on|behind|around) (?:me|my|him) ",
)
"""It says what the picture should show."""

PUZZLING = _frame(
    r"NUMBER (?!OCCASION|OTHER|SEEN|PERSON|CHILD|(?:year|month|week|day) )|born |pass (?:for|as) |dont think |in mind "
)
"""It may give an age, deny the request that follows, or be one."""

TAKES_UP = _frame(
    r"(?:add|put|give|bring|want|wear|try|fix) (?:me )?(?:it|them|one|that|those|some) (?:back |on |to |me |too )*$",
    r"how (?:it|they) (?:would |will )?look |see (?:it|them) on ",
)
DEMAND = _frame(
    r"make (?:me|him|my) (?:(?:more )?IMPRESSION (?!MOD|THING|with)|look (?:more )?IMPRESSION and )",
    r"and make (?:me|him|my) look (?:more )?IMPRESSION |THING (?:look |more )*IMPRESSION (?!MOD|THING)",
)
"""It asks for an impression as an edit of its own, where "a smart cap" and "to look smart, I need glasses" do not."""
