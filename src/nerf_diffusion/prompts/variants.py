"""The other ways in which words are written: marks, contractions, endings and slips of the finger."""

import re

from nerf_diffusion.prompts.colours import NAMES
from nerf_diffusion.prompts.terms import Role, listed
from nerf_diffusion.prompts.things import PEOPLE

PLAIN = str.maketrans(
    dict.fromkeys("`\u2018\u2019\u201a\u02bc", "'")
    | dict.fromkeys("\u200b\ufeff", "")
    | dict.fromkeys('"\u201c\u201d\u201e\u00ab\u00bb\u2039\u203a_*~', " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)
_FEELINGS = (
    "😀😃😄😁😊🙂😂🤣😅😍🥰🤔🙏👍👀🔥✨🎉❤💕💖\ufe0f\U0001f3fb-\U0001f3ff"  # an emoji of a thing may be a request
)
_SIGNS = (
    (r"\bw/o\b", " without "),
    (r"\bw/", " with "),
    (r"\by/o\b", " yo "),
    (r"-+>|=>|\u2192", " to "),
    (r"\bage ?\+ ?([0-9]+)\b(?! y)", r"add \1 years"),
    (r"\+ ?(?=[0-9]+ y)", " add "),
    (r"[&+]", " and "),
    (r"(?<!\w)[:;]-?[)dp](?!\w)|<3\b", "."),  # smileys
    (rf"(?<=\w)(?<!\band)(?<!\bwith)(?<!\blook)[.!? ]*[{_FEELINGS}][{_FEELINGS} ]*", "."),
)
_CONTRACTIONS = (
    (r"'re\b", " are"),
    (r"'ll\b|(?<=\bi)ll(?= (?:be|look|have|take|get|go|need|try|probably|never|just)\b)", " will"),
    (r"'ve\b", " have"),
    (r"\b(i|you|he|she|it|we|they|that)'d\b", r"\1 would"),
    (rf"\b({'|'.join(listed(PEOPLE))})'s\b(?! \w+ing\b| (?:a|an|been|got|always)\b)", r"\1 my"),
    (r"\b(hair|beard)'s\b(?! (?:colou?r|length|style))", r"\1 is"),
    (r"'", ""),
    (r"\b(do|does|did|have|has|had|would|should|was|ca)n? ?not\b", r"\1nt"),
)
_OPENING = r"(?:i|that|we|you|my|can|please|give|make|add|show|lets?)\b"
# Places where the name of an edit means something else, as in "it's a surprise" and "I'd be happy if".
_HOMONYMS = (
    (r"\ba (?:surprise|shock)\b(?! (?:look|face|expression))", "a joke"),
    (r"\bwhen i was (?:young|younger|[2-9][0-9]),?(?= i (?:had|was|wore|used)\b)", ""),
    (r"\b(?:my|the|our) (?:favou?rite|team|brand|school|club|theme|wedding) colou?r is\b", "i love"),
    (r"(^|give )bob(?= (?:wants|needs|an?|some) )", r"\1him"),
    (r"\bdont laugh\W*(?=but\b)", ""),
    (r"\b(would|will|id) be (?:\w+ )?(?:happy|glad|pleased|delighted|thrilled|surprised)(?= if| to)", r"\1 love"),
    (r"\b(?:would|will|does|might) (?!you |it |i )((?:\w+ ){1,4})(?=make (?:me|him|her) |age me\b)", r"\1would "),
    (rf"\b(look\w*|is|am|im|are|feel|s?hes|its|was|always) so (?!{_OPENING})", r"\1 too "),
)
_ELLIPSES = (
    (r"(?:[,.;]|\band) (?:do )?(?:the )?same (?:goes )?(?:for|to|with)\b", " and"),
    (r"\b((?:cut|chop|tie) (?:off )?(?:my|his|her) )(?:(?:very|long|curly|wavy|straight),? )+(?=hair)", r"\1"),
    (r"\b((?:keep|leave) everything(?: the same)?),? (?:but|except(?: for)?) (?=the |my |his |her )", r"\1, change "),
    (r"\boff(?:,| and)+ ((?:\w+ ){1,3})on(?= ?(?:$|[,.!]|please|and))", r"off, put \1"),
    (r"\b(me|him|her|like) before (?:(?:i|he|she) (?:had|got|grew|went|wore)\b|(?=the beard))", r"\1 without "),
)
_BECOMING = (
    r" (?:into |look like |as )?an? ((?:very |really |much |slightly )?(?:old|older|elderly|middle.aged|younger))"
)
# Ages that are asked for by naming a person of that age.
_AGES = (
    (rf"\bhim{_BECOMING} (?:man|guy|gentleman)\b", r"him \1"),
    (rf"\bher{_BECOMING} (?:woman|lady)\b", r"her \1"),
    (
        r"(^(?=[^,.]*\W*$)|\b(?:show|see|make) )(me|myself|him|her) (?:back )?when (?:i|he|she) was (?=[0-9])",
        r"\1\2 at ",
    ),
)
_MARKS = (
    (r"[!?\n]", "."),
    (r"^(\w+ [^:,]*\w) ?(?::|\u2014| - )(?=.*\w \w)", r"\1, so "),  # "a goth look: black lips"
    (r"[;:/|=()\[\]\u2014]|(?<=\s)-+(?=\s)|--+", ","),
    (r"-", " "),
    (r"\bmake up\b(?! my mind)", "makeup"),
    (r"\b([0-9]+)(?=(?:s|yo|yrs?|years?|ish)\b)", r"\1 "),
)
REWRITES = [(re.compile(old), new) for old, new in (*_SIGNS, *_CONTRACTIONS, *_HOMONYMS, *_ELLIPSES, *_AGES, *_MARKS)]

_VARIANTS = """im=i am, ive=i have, id=i would, hes=he is, shes=she is, hed=he would, its=it is,
    itd=it would, thats=that is, thatd=that would, theres=there is, heres=here is, whats=what is, hows=how is,
    whos=who is, youre=you are, theyre=they are, howd=how would, whatd=what would, wanna=want to, gonna=go to,
    going=go, goes=go, matches=match, tied=tie, hates=hate, hated=hate, misses=miss, gotta=have to, alot=a lot,
    abit=a bit, lil=little, fiancé=fiance, fiancée=fiancee, ombré=ombre, gimme=give me, lemme=let me, dunno=dont know,
    u=you, ya=you, ur=your, r=are, w=with, n=and, pls=please, plz=please, plse=please, thx=thanks, ty=thanks,
    bc=because, rn=now, tho=though, abt=about, b4=before, rly=really, mans=my, womans=my, persons=my, color=colour,
    colors=colour, colored=coloured, coloring=colouring, recolor=recolour, haircolor=hair colour,
    haircolour=hair colour, watercolor=watercolour, colorist=colourist, gray=grey, grays=greys, graying=greying,
    grayish=greyish, blond=blonde, mustache=moustache, mustached=moustached, smokey=smoky, earings=earrings,
    gotee=goatee, goatie=goatee, beany=beanie, pixy=pixie, brunet=brunette, fuschia=fuchsia, mustash=moustache,
    moustash=moustache, ponytale=ponytail, strait=straight, wavey=wavy, coppery=copper, silvery=silver, gingery=ginger,
    peachy=peach, pinky=pinkish, orangey=orangeish, greeny=greenish, bluey=bluish, minty=mint, rusty=rust,
    chocolatey=chocolate, chocolaty=chocolate, bronzy=bronze, steely=steel"""
VARIANTS = dict(pair.split("=") for pair in listed(_VARIANTS)) | {
    name.replace("grey", "gray"): name for name in NAMES if "grey" in name and " " not in name
}
SAME_IN_PHRASES = {
    **dict.fromkeys(("his", "her", "their", "the", "your", "our"), "my"),
    "haired": "hair",
    "skinned": "skin",
}

_VERBS = (Role.VERB, Role.FILLER, Role.MODE, Role.QUALITY)
ENDINGS = {
    "s": (Role.THING, Role.BEYOND, Role.VERB, Role.FILLER, Role.MODE),
    **dict.fromkeys(("ing", "ed"), _VERBS),
    **dict.fromkeys(("er", "ish"), (Role.QUALITY, Role.TONE)),
    "ly": (Role.FILLER,),
}
"""The roles of the words that take each ending and keep their meaning."""

MISTYPED = """hair haircut hairstyle beard moustache mustache goatee stubble shave shaven eyebrows eyebrow eyes glasses
    sunglasses eyeglasses spectacles aviator aviators rimless rectangular square round frames lenses lipstick eyeliner
    eyeshadow makeup blush freckles winged teeth whiter whiten ponytail fringe bangs curly curls straight straighten
    shoulder length longer shorter short lighter darker thicker thinner thick bushy pixie beanie fedora baseball cowboy
    bucket earrings pearl diamond shirt sweater jacket clothes smile smiling laugh laughing serious surprised winking
    closed expression neutral monkey skull older younger years blonde brunette ginger auburn platinum strawberry
    chestnut chocolate caramel burgundy lavender turquoise magenta fuchsia purple violet orange yellow green brown black
    white silver golden copper crimson emerald maroon hazel pastel tortoiseshell colour natural slightly little subtle
    light bright remove without please change would could give make with like look want wearing really something
    teenager toddler child""".split()
"""The words whose slips are corrected."""

NEAR_MISSES = frozenset(
    """back bard bead bear board block bight blende brawn becket busy capper coper chid childe close clothe cloths curs
    darer ganger gasses glosses gulden haze linger loner longe lunger lough money neural olde orang paste peal pear
    pease pleas rally salver sliver solver save shove shive scull skill serous shit shot sort sorter sightly spectacle
    squire teethe tick ticker tinner toddle tiddler wanking waring whit wincing wined wining wold yeas bans bongs bungs
    greene browne carly carmel chang langer patel reilly drops leaves sports rocks paints overalls tools cans noted
    noting scraped longing longed flicker cleaner trimmer winger piloting dusts effects beams shadows graves jaws
    wipes news""".split()
)
"""Words in their own right, which a slip or an ending would turn into one that is known."""
