"""The words of the sentence round a request. None says how anything looks, so passing over one loses nothing."""

from nerf_diffusion.prompts.terms import listed

ADVERBS = """just, only, simply, merely, purely, maybe, perhaps, possibly, probably, potentially, actually, basically,
    honestly, frankly, truly, literally, genuinely, sincerely, definitely, absolutely, certainly, surely, obviously,
    clearly, apparently, supposedly, exactly, precisely, specifically, especially, particularly, mainly, mostly,
    generally, typically, normally, usually, often, sometimes, occasionally, always, ever, forever, already, finally,
    eventually, lately, recently, currently, presently, now, right now, nowadays, these days, at the moment,
    at present, originally, previously, once, officially, secretly, desperately, badly, dearly, urgently, hopefully,
    ideally, preferably, luckily, unfortunately, personally, hypothetically, theoretically, digitally, virtually,
    magically, temporarily, permanently, instantly, immediately, suddenly, quickly, carefully, properly, evenly,
    constantly, completely, totally, fully, entirely, utterly, altogether, quite, fairly, reasonably, moderately,
    perfectly, nicely, even, somehow, anyway, anyways, anyhow, however, lowkey, legit, straight up, straight away,
    for real, in real life, irl, in person, all my life, my whole life, my entire life, since forever, all the time,
    every day, for once, at last, at least"""
"""They may stand anywhere in a sentence, and leave its shape as it was."""

_PEOPLE = """i, me, myself, mine, him, himself, herself, hers, themselves, he, she, we, us, you, yourself, someone,
    somebody, anyone, anybody, people, everyone, everybody, one, ones, something, anything, everything, thing, stuff,
    self, guys, folks, mate, buddy, bro, pal, bot, computer, ai, app, tool"""
_HELPERS = """is, are, am, was, were, be, been, being, do, does, did, done, doing, can, could, would, will, should,
    might, may, must, shall, ought, let, lets, able, possible, if, when, what, whatever, how, whether, where, which,
    why, because, cause, cuz, cos, coz, since, until, till, unless, as if, as though, about, of, by, up, out, here,
    there, else, both, all, each, every, whole, entire, rest, more, most, enough, such, another, before, after, during,
    ahead, beforehand, towards, toward, via, per, used to, kind of like, sort of like, along the lines of"""
_WISHES = """like, love, adore, enjoy, prefer, fancy, wish, hope, wonder, curious, curiosity, imagine, envision,
    picture me, picture myself, picture him, picture my, pretend, suppose, assume, say, said, think, thought, reckon,
    guess, believe, feel, felt like, figure, figured, consider, contemplate, debate, ponder, plan, intend, mean, meant,
    aim, decide, choose, chose, pick, opt, dream, dreamt, crave, require, desire, expect, picturing, itching, dying to,
    keen, eager, excited, interested, intrigued, tempted, inclined, leaning, toying with, playing with, play with,
    playing around with, flirting with, know, find out, discover, learn, check, test, trial, sample, explore,
    experiment, compare, help, assist, tell, told, ask, request, suggest, recommend, advise, insist, swear, dare, beg,
    urge, convince, persuade, encourage, agree, promise, see, seen, view, visualize, visualise, simulate, preview,
    mock up, mock it up, mock that up, do my needful, show off, mind, appreciate, grateful, ready, time, suits,
    suit me, suit him, suit her, suit my face, suit my style, suits my style, suit you, i suit, would suit, flatter,
    work on, works, that work, it work, this work, would work, will work, could work, might work, pull off,
    pull it off, pull that off, pull this off, carry off, get away with, not sure, unsure, dont know, idk, cant decide,
    cant wait, cant picture, cant imagine, why not, why dont you, why dont we, wouldnt mind, dont mind, commit, risk,
    attempt, manage, start, begin, finish, end up, continue, embrace, sounds, happen, happens, happened,
    take the plunge, bite the bullet, go ahead, go for it, go wild, go crazy, go all out, have a go, a go, a shot,
    a try, a whirl, a spin, mix it up, mix things up, switch it up, switch things up, shake things up, spice things up,
    spice it up, hook me up, hit me, treat me, humour me, humor me, indulge me, bear with me, hear me out,
    work your magic, do your thing, no offence, no offense, not go to lie"""
_NOTIONS = """idea, question, favour, favor, chance, option, choice, decision, opinion, advice, suggestion, reference,
    inspiration, inspo, comparison, result, goal, reason, mood, vibe, feeling, energy, aesthetic, phase, era, moment,
    step, job done, trouble, problem, difference, transformation, upgrade, refresh, glow up, tweak, adjustment, pair,
    bit, dose, mockup, sneak peek, peek, glimpse, challenge, bet, lost a bet, joke, prank, kicks, giggles, laughs sake,
    science, for a laugh, for laughs, for the laughs, case, fact, reality, life, future, situation, detail, note,
    thanks a lot, profile picture, profile pic, profile photo, pfp, passport photo, id photo, at my camera,
    into my camera, at me"""
_CHANGES = """look, appear, appearance, seem, get, got, gotten, go, went, turn, become, became, change, transform,
    convert, morph, edit, photoshop, retouch, alter, adjust, modify, update, redo, touch, set, create, generate,
    produce, render, depict, portray, display, present, provide, insert, attach, equip, fit, made, gave, given, shown,
    take, took, taken, bring, brought, chop, snip, throw, pop, place, dab, dust, swipe, scatter, brush on, dying, dyed,
    painted, added, showing, colour, recolour, cut, style, restyle, tie, pull, gather, scrape, sweep, scoop, faux,
    fake, every trace of, any trace of, all traces of, pulled back, tie back, back in, back into, showing off, feature,
    include, complete, complement, accentuate, effect, filter, makeover, version, variant, shade, shade of, tone, hue,
    type, type of, kind of a, sort of a, a kind of, a sort of, some kind of, some sort of, any kind of, what kind of,
    that kind of, a shade of, a couple of shades, a couple shades, kind, sort, somewhere, act, cover, fix, bump,
    progression, amount, all over, overall, worn, call it, top it off, round it off, finish it off, to top it all off,
    while you are at it, on top of that, come, came, out of curiosity, out of interest"""
_MANNERS = """please, kindly, thanks, thank you, thank you so much, thanks so much, thank you very much,
    thanks very much, many thanks, much appreciated, thanks a ton, thanks a bunch, thanks a million, in advance, ta,
    cheers, regards, hi, hiya, hello, hey, heya, howdy, yo, greetings, dear, good morning, good afternoon,
    good evening, bye, sorry, excuse me, ok, okay, alright, all right, righto, yes, yeah, yep, yup, oh, ooh, ah, um,
    uh, er, hmm, ugh, wow, yay, omg, gosh, lol, lmao, haha, hahaha, hehe, xd, xx, btw, fyi, tbh, fr, frfr, bruh, fam,
    slay, drip, yas, deadass, tysm, tia, imo, ngl, asap, ps, by the way, honest, well, sure, of course, no worries,
    no rush, no problem, for sure, roughly, approximately, approx, or so, or something, instead, too, as well, again,
    anymore, any more, at all, otherwise, nothing else, nothing more, no other changes, that is it, quick, fast,
    rather, first, firstly, second, secondly, third, next, last, lastly, additionally, besides, afterwards, together,
    combined, combo, at once, at the same time, long story short, long story, believe it or not, makes sense,
    too much trouble, too much to ask, random, silly, weird, odd, strange, today, tonight, tomorrow, yesterday, soon,
    later, someday, one day, sometime, day, week, weekend, month, year, a while, ages, monday, tuesday, wednesday,
    thursday, friday, saturday, sunday, this summer, this winter, this spring, this autumn, this fall, coming up,
    upcoming"""
_PRAISE = """new, brand new, fresh, nice, nicer, cute, cool, lovely, stylish,
    chic, good, best, great, awesome, amazing, fantastic, fabulous, fab, wonderful, marvellous, marvelous, splendid,
    superb, terrific, excellent, brilliant, magnificent, majestic, glorious, epic, impressive, incredible, legendary,
    mighty, perfect, ideal, fun, funny, hilarious, classic, timeless, iconic, traditional, old school, old fashioned,
    classy, tasteful, simple, basic, plain, regular, normal, ordinary, standard, typical, usual, generic, average,
    proper, decent, solid, actual, true, pure, total, absolute, elegant, graceful, trendy, fashionable, modern,
    contemporary, snazzy, swanky, spiffy, nifty, funky, groovy, dope, rad, cozy, cosy, comfy, snug, striking,
    dazzling, radiant, glowing, adorable, delightful, pleasant, healthy, lush, luxurious, luxuriant, lustrous,
    realistic, real, authentic, believable, convincing, photorealistic, lifelike, matte, current, existing, original,
    own, favourite, favorite, signature, trusty, flattering, casual, effortless, suitable,
    appropriate, helpful, useful, interesting, exciting, recognisable, recognizable, visible, noticeable"""

_NOTHING_DRASTIC = ", ".join(
    f"{denial} {excess}"
    for denial in listed("nothing, nothing too, not too")
    for excess in listed("crazy, wild, drastic, major, fancy, special, over my top")
)

_THAN_NOW = ", ".join(
    f"than {now}"
    for now in listed("now, this, that, mine, before, usual, it is, they are, i am, i do, my own, my current hair")
)
_REMARKS = """starting, heading, planning, preparing, designing, sort of thing, kind of thing, no idea, no clue,
    no need for anything else, no pressure, no hurry, no matter, dont judge, dont judge me, no judgement, no judgment,
    dont ask, dont ask why, dont worry, trust me, wish me luck, fingers crossed, here go, dont laugh at me,
    just kidding, be gentle, be brutal, i am serious, no joke, right down, right up, right back, all my way,
    flat colour"""

FILLERS = ", ".join(
    (_NOTHING_DRASTIC, _THAN_NOW, _REMARKS, ADVERBS, _PEOPLE, _HELPERS, _WISHES, _NOTIONS, _CHANGES, _MANNERS, _PRAISE)
)
