"""Turns of phrase, and the plain words that they are read as."""

from nerf_diffusion.prompts.terms import listed

_IDIOMS = {
    "old , grey hair": "old and grey",
    "slightly older": "a few years older, a couple years older, a couple of years older, several years older",
    "slightly younger": "less old, a few years younger, a couple years younger, "
    "a couple of years younger, several years younger",
    "much older": "years older, decades older, a few decades older, ancient",
    "much younger": "years younger, decades younger",
    "make my clothes": "dress me in, dress him in, dress her in, dressed in",
    "trim my hair and beard": "cut my hair and beard, cut my hair and my beard",
    "bald": "shave my head bald, shave me bald",
    "very": "from ear to ear, ear to ear",
    "tanned": "tanner, tanning",
    "grow": "grew, growing",
    "straighten": "straightening",
    "bleach": "bleaching",
    "lighten": "lightening",
    "whiten": "whitening",
    "remove": "eliminate, hide, lost, get rid, getting rid of, taking off",
    "without": "sans",
    "slightly red": "redder",
    "slightly pink": "pinker",
    "blue": "bluer",
    "green": "greener",
    "add": "sprinkle, slap on, stick on, throw on, bring back",
    "go": "go back",
    "blush": "blushed, cheek colour",
    "thick moustache": "walrus moustache",
    "subtle blush": "a little colour in my cheeks, some colour in my cheeks, some colour to my cheeks",
    "whiter teeth , smile": "hollywood smile, whiter smile",
    "whiten my teeth": "whiten my smile, brighten my smile",
}
IDIOMS = {idiom: plain for plain, idioms in _IDIOMS.items() for idiom in listed(idioms)}
