"""The shapes of sentences, as patterns over words and these stand-ins, each followed by a space.

THING is a feature or an edit, MOD a colour or a quality, and OTHER a word that cannot be read. CHILD is a young person,
YOUTH any other sign of being one, and NUMBER a number below 18. PERSON, PICTURE, OCCASION and IMPRESSION are what they
say. Most verbs have lost their endings, and adverbs are left out.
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


_START = r"(?:^|(?<=[,.] )|(?<=\band )|(?<=\bbut )|(?<=\bso ))(?:(?:well|ok|okay|oh|hi|hey|sorry|yeah|lol|ugh) )*"
_WHO = r"(?:i|we|you|he|she|they|it|this|that|people|everyone)"
_NOT = r"(?:dont|doesnt|didnt|cant|couldnt|wont|wouldnt|shouldnt|isnt|arent|wasnt|werent|havent|hasnt|hadnt)"
_THE = r"(?:my|the|this|these|that|those)"
_EDIT_SOON = r"(?=(?:(?!OCCASION|OTHER|i )\w+ ){0,4}(?:THING |MOD (?!OCCASION |OTHER |PERSON )))"
_FINITE = rf"""(?:is|are|was|were|has|have|had|will|would|did|does|do|can|could|{_NOT}|got|never|keep|still|say|said
    |think|thought|reckon|tell|told|want|love|like|hate|prefer|dare|bet|ask|beg|suggest|recommend|insist|swear|made|need
    |look|feel|seem|start|come|came|went|gave|took|set|know|lives|died|left|moved|called|met|saw|found|sent|bought)"""
_PURPOSE = r"""(?:impress|convince|persuade|prank|trick|fool|scare|annoy|freak|amuse|tease|cheer|embarrass|celebrate
    |honour|honor|support|raise|send|post|share|print|upload|settle|prove|win|renew|apply for|book|buy|order|spend|pay
    |waste|regret|ruin|damage|bother|show (?:my|the) (?:OCCASION|PERSON|CHILD|OTHER)|go with my (?:OTHER|OCCASION)
    |(?:take|bring) (?:it |this )?to|use (?:(?:it|this) (?:as|for|on|in)|(?:as|for|on|in) (?:a|my)))"""

ORDER = _frame(
    r"(?:can|could|would|will|should|does|did|might|may) (?:you|i|we|he|she|it|this|that) |do (?:you|i) ",
    r"(?:give|show|make|let|turn|put) (?:me|him|my) |lets |what if \w+ |(?:how|what) about |please ",
)
"""Starts a request even in the middle of a reason."""

_MAKE_BELIEVE = _frame(
    r"""(?:if|imagine|pretend|suppose|wish) (?:that )?(?:i|he|she)
    [ ](?:was|were|had|am|is|got|have|has|remove|shave|shaved|dyed|went) """,
    r"(?:it|this|PICTURE) so (?:that )?(?:i|he|she) (?:am|is|have|has|look) ",
)
_EFFECT = _frame(
    r"(?:to|(?:it|that|this) (?:will|would|should)) make (?:my (?=PERSON|CHILD)|people |everyone |them )",
    r"(?:(?<=THING )|(?<=if it )|(?<=whether it ))(?:would|will|might) (?:make (?:me|him|my) |(?=THING [,.]|THING $))",
)
_GOAL = _frame(rf"(?:to make (?:me|him|my)|to|so (?:that )?{_WHO}(?: can| will| would)?) look like ")
_COURTESY = _frame(r"if (?:you|that|possible) |if it is (?:not|ok|okay|possible) ", rf"to {_PURPOSE} ")
_REASON = _frame(
    rf"(?:because|cause|cuz|cos|coz|since|until|till|unless|ahead of|in case) (?:{_WHO} )?",
    rf"(?:before|(?<!am )after) (?!an? OTHER )(?:{_WHO} )?",
    rf"""(?:so (?:that )?|as )(?:i|we|they|people|everyone|nobody)
    [ ](?=(?:can|could) (?!(?:use|wear|have|try) an? )|{_NOT} |know |feel |OTHER )""",
    rf"so (?:that )?my (?:PERSON|CHILD|OTHER) (?=can |could |{_NOT} |will |know |stop |OTHER )",
    r"(?:how|what|whether|if) (?:my (?:PERSON|CHILD)|people|everyone|anyone|they) (?!would look|will look|look|had)",
    r"for (?=(?:\w+ )?OCCASION )",
    r"""(?<!\bgo )(?<!\bopt )(?<!\bask )(?<!\bhope )(?<!\baim )(?<!\bwish )(?<!\btime )(?<!\bready )(?<!\bmood )
    (?<!\bam look )(?<!\bbeen look )for """,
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
    rf"""{_START}(?:{_THE}|an?|all my) (?:\w+ ){{0,2}}(?:PERSON|PICTURE|CHILD|OCCASION|THING|colour) (?:and i )?
    (?={_FINITE} |OTHER me )""",
    rf"{_START}(?:(?:my (?:OTHER ){{1,2}}|PERSON )(?={_FINITE} )|THING (?=(?:is|are) (?:too|good|great|ok|okay) ))",
    rf"""{_START}(?:got|feeling|been|lost a bet|never (?:had|been|try)|havent|used to|hate|go to|sick|tired|bored
    |starting|heading|planning|preparing|celebrating|designing|writing|moving|travelling|traveling|shopping) """,
)
_ASKING = _frame(
    r"(?:want|need|wish|fancy|crave|prefer|wonder|curious|imagine|consider|contemplate|tempted|dream) ",
    r"(?:require|desire|demand|request|expect|appreciate|envision|picturing|interested in|dying for|ask is) ",
    r"(?:would|could|can|might|will|to) (?:be )?(?:wear|use|have|do with|sport|rock) (?=an? |some )",
    r"(?:(?<=am )|(?<=was ))think (?=an? |OTHER |MOD )|(?:(?<=he )|(?<=PERSON ))(?:get|wear) ",
    r"(?:should|must|suggest|recommend|give|add|put|remove|shave|dye) |see (?=me|myself|how|what|if)",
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
MORE_NEWS = _frame(r"^(?:with (?:an? |my |the )?|and )(?:(?:OTHER|OCCASION|PERSON|NUMBER|in|at|on|of|the|my) )+$")
LIST_ITEM = _frame(r"^(?:(?:,|and|with) )+(?:(?:wear|have|an?|my|some) )*(?:(?:MOD|THING) )+$")

# Words that only point to the person or a thing in the photo: "give the old captain a cap", "trim my patchy beard".
WHOM = _frame(
    rf"{_THE} (?P<pointer>(?:MOD |THING |OTHER |IMPRESSION ){{1,2}}PERSON )",
    rf"""(?:{_START}|(?:give|want|need|make|let) )(?:the|this|my) (?P<noun>(?:MOD |THING |OTHER )?OTHER )
    (?=an? |some |to have |(?:to )?look |(?:has|need|wear|should \w+|must \w+) (?:an? )?(?:MOD|THING))""",
    rf"(?:give|make) (?P<name>OTHER )(?=an? |some |look )|{_START}(?P<subject>OTHER )(?=want |need |would like )",
)
OWN_THING = _frame(
    rf"""(?:make|turn|dye|change|cut|MOD|remove|shave|off|of|keep|lose|ditch|swap|replace) {_THE}
    [ ](?P<description>(?:MOD |OTHER )+)THING """
)

# Statements about the photo as it is.
LONGING = _frame(
    r"(?:have|has|had|^) ?never |havent |hasnt |cant (?:grow|get) |(?:never|not) been able to |miss |used to ",
    r"(?:scared|afraid|terrified|nervous|chicken|brave enough|courage|guts|nerve) (?:to|of) ",
)
LACKING = _frame(r"^(?:i|he|she) (?:(?:am|is|was) not|never|wasnt|isnt|dont have|dont wear|doesnt have) ")
HAVING = _frame(r"(?:dont (?:have|wear|need)|doesnt have|has|have|had|wear|wore) (?=an? |MOD |THING )")
DISLIKE = _frame(
    r"not (?:a fan of|keen on) |too (?=MOD|THING)",
    r"(?:sick|tired|bored|fed up|done|had enough) (?:of|with) |hate |cant stand |(?:dont|doesnt) like ",
    r"^i (?:have )?(?:stop|quit) ",
)
DESCRIPTION = _frame(
    r"""(?:have|has|had|got|wear|worn|wore|am|is|are|was|were|been|look|feel|(?:love|like) (?:my|the(?= THING $)))
    [ ](?:(?:an?|some|my|the|this|these|same|IMPRESSION|OTHER(?= MOD| THING)) )*(?:THING|MOD) """,
    rf"^(?:\w+ )?{_THE} (?:\w+ )*THING (?:is|are|was|were|has|have|look|feel|make|came) ",
    r"^\w+ THING $|^THING (?:is|are) |^i (?:dyed|shaved|cut|put|dye|shave|remove|went|made|took) ",
)
SUPPOSING = _frame(r"(?:would|will|should|could|to|with|without) (?:\w+ )*?(?:THING|MOD) ")
GIVEN = _frame(r"^(?:because|since|though|although) ")
AS_IT_IS = _frame(r"^(?:i|we) |look |been |was |^(?:it|this) is an? ")

# Small talk, and what looks like it but is not.
HEADING = _frame(r"^(?:[,.] |and |but |so |with )*(?:(?!in |at |on |as |into )\w+ )*OCCASION (?:(?!OTHER|MOD)\w+ )*$")
THEME = _frame(r"^for (?:an?|my|the) (?:THING|MOD) (?:OTHER )?OCCASION ")
AIM = _frame(
    r"^(?:want|need|would like|would love) (?:to |an? (?:\w+ ){1,2}PICTURE )",
    r"(?:look like (?:an? )?(?:\w+ ){1,2}|(?:an?|the|that|more) (?:\w+ ){1,3}(?:look|vibe|thing|aesthetic) )$",
)
"""Before "so" or a colon, it says what the edits that follow are meant to add up to."""

OTHER_CHILD = _frame(
    r"^(?:i|we) have (?:NUMBER |a )?CHILD $",
    r"^since (?:i (?:was|left) )?(?:an? )?(?:CHILD|YOUTH) $",
    r"^i (?:had|used to have|was) (?:an? )?(?:MOD |THING )+(?:as an? CHILD|in YOUTH) $",
    rf"^(?:because |so |to \w+ |what |how )?my CHILD (?:$|(?:{_FINITE}|OTHER|THING) )|^for my CHILD OCCASION ",
)
"""A child who is not the person in the photo, or not as they are now."""

_PLACED = (
    r"(?:in|at|on|under|inside|near|next|holding|standing|sitting|riding|lying|surrounded|dressed) (?:\w+ )*OTHER "
)
OWN_CAPTION = _frame(rf"^(?:i am|we are) {_PLACED}")
CAPTION = _frame(
    rf"(?:he|she|they|PERSON) (?:is|are) {_PLACED}",
    r"^(?:he|she|they|the PERSON|an? PERSON) (?:is|are|has|have) (?:wear |an? |some |MOD )*(?:OTHER )+$",
    r"(?:see|picture|imagine) (?:me|myself|him|my) (?:in|as|with|wear) (?:\w+ ){0,2}OTHER ",
    r"(?:think|thought|feel|reckon|say|said|guess|figure|figured) (?:that )?(?:an?|some) (?:MOD )?OTHER ",
    r"^(?:it|they) (?:is got|has|have) an? OTHER |^i (?:mean|am talking) ",
    r"^(?:it|they|that|there) (?:is|are) (?:MOD |an? (?=OTHER (?:on|in|behind) ))*OTHER (?:$|on |in |behind )",
)
"""It says what the picture should show."""

PUZZLING = _frame(
    r"NUMBER (?!OCCASION|OTHER|PERSON|CHILD|(?:year|month|week|day) )|born |pass (?:for|as) |dont think |in mind "
)
"""It may give an age, deny the request that follows, or be one."""

TAKES_UP = _frame(
    r"(?:add|put|give me|want|include|wear|try|fix) (?:it|them|one|that|those|some|the same) (?:on |me |too )*$",
    r"how (?:it|they) (?:would |will )?look |see (?:it|them) on ",
)
CHOSEN_COLOUR = _frame(r"(?:my|the) (?:\w+ )?(?:OTHER|OCCASION|favourite|favorite) colour is (?:MOD )+$")
DEMAND = _frame(r"^make (?:me|him|my) (?:more )?IMPRESSION $|THING (?:look |more )*IMPRESSION (?!MOD|THING)")
DEMAND_IN_A_LIST = _frame(r"^make (?:me|him|my) look (?:more )?IMPRESSION $")
