"""The words of the sentence round a request. None says how anything looks, so passing over one loses nothing."""

_PEOPLE = """i, id, im, ive, ill, me, myself, him, himself, herself, themselves, he, she, hes, shes, hed, we, us, you,
    youre, u, someone, somebody, people, everyone, itd, thatd, thats, theres, one, ones, something, anything,
    everything"""
_HELPERS = """is, are, am, was, were, be, been, being, do, does, did, done, doing, can, could, would, will, should,
    might, may, must, shall, let, lets, gonna, wanna, gotta, able, possible, if, when, what, whats, how, whether, where,
    which, why, because, since, about, of, by, up, out, here, there, else, both, all, whole, entire, rest, more"""
_WISHES = """like, love, prefer, fancy, wanted, wanting, wish, hope, hoping, wonder, wondering, wondered, curious,
    imagine, pretend, suppose, think, thinking, thought, consider, considering, planning, plan, decide, deciding, dream,
    dreamed, dreamt, interested, tempted, know, find out, check, test, tried, experiment, help, tell, says, said, feel
    like, idea, see, seeing, visualize, visualise, simulate, preview, show off, mind, appreciate, ready, time, suits,
    suit me, suit him, suit her, i suit, would suit, pull off, not sure, dont know, cant decide, why not, never had,
    never tried, ive never had, before, first, next, finally, lastly, additionally"""
_CHANGES = """look, looks, looking, looked, appear, appears, appearance, seem, get, gets, getting, got, go, goes, going,
    went, turn, turns, turned, turning, become, became, change, changes, changing, changed, transform, convert, edit,
    alter, adjust, modify, update, touch, set, create, generate, render, added, made, take, chop, throw, pop, place,
    dyed, dyeing, dying, colour, coloured, colouring, recolour, painted, cut, style, styled, tie, tied, pull, pulled,
    tied back, pulled back, tie back, back in, back into, showing, showing off, featuring, including, include, match,
    matches, matching, to match, effect, filter, makeover"""
_SORTS = "version, shade, shade of, tone, hue, type of, kind of a"
_MANNERS = """please, pls, plz, kindly, thanks, thank you, thx, cheers, hi, hello, hey, ok, okay, yes, yeah, oh, um,
    hmm, lol, haha, well, just, only, simply, maybe, perhaps, actually, basically, honestly, definitely, sure, exactly,
    roughly, approximately, instead, too, as well, again, anymore, any more, at all, otherwise, nothing else, now,
    today, tonight, tomorrow, soon, always, ever, usually, currently, next week, this weekend, this summer, quick,
    quickly, completely, totally, fully, entirely, quite, rather, perfectly, nicely"""
_PRAISE = """new, fresh, nice, cute, cool, pretty, beautiful, lovely, gorgeous, handsome, stylish, chic, good, great,
    awesome, amazing, perfect, fun, classic, classy, simple, basic, plain, regular, normal, standard, proper, decent,
    elegant, trendy, fashionable, modern, cozy, cosy, stunning, striking, healthy, distinguished, realistic, real,
    believable, photorealistic, matte, current, existing, original, own, sexy, attractive, flattering, sophisticated,
    casual, recognisable, recognizable"""
_OCCASIONS = """for a change, for once, for halloween, for christmas, for summer, for my summer, for winter, for a
    party, for a night out, for a date, for work, for a wedding, for my wedding, for my birthday, for a costume, as a
    joke, for a laugh, for laughs, for instagram, for linkedin, for my linkedin, for my profile, for my dating profile,
    profile picture, profile pic, profile photo, salon, barber, barbers, hairdresser, hairdressers, appointment,
    vacation, holiday, back from, at my camera, in my future, coming up, i have a wedding, i have a party, i have a
    date, i have an interview"""

FILLERS = ", ".join((_PEOPLE, _HELPERS, _WISHES, _CHANGES, _SORTS, _MANNERS, _PRAISE, _OCCASIONS))
