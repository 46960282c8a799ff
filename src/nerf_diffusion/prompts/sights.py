"""Things that would be seen in a picture, and cannot be made. They are refused even in what looks like small talk."""

_WORN = """apron, balaclava, bathrobe, bikini, bodice, bonnet, bowtie, bracelet, brooch, chainmail, cloak, collar,
    corset, cravat, dungarees, earmuffs, fascinator, fez, garland, gloves, gown, halo, hairband, hairclip, hairpin,
    headdress, headset, jumpsuit, kilt, kimono, lanyard, leather, leotard, lingerie, medal, necktie, overalls, parka,
    poncho, pyjamas, pajamas, raincoat, ribbon, robe, ruff, sari, sash, scrubs, scrunchie, shawl, snorkel, suspenders,
    swimsuit, toga, toupee, trenchcoat, tunic, tutu, tux, waistcoat, wetsuit, wig, wreath, naked, nudity, shirtless,
    topless, abs, antennae, antlers, beak, cleavage, feathers, fur, gills, scales, snout, tail, tentacles, tusks,
    monobrow, gems, rhinestones, sequins, stickers, tinsel, blood, mud, sweat, stitches, bandage, wart, grillz"""
_CREATURES = """angel, bear, bee, bird, bunny, butterfly, cat, centaur, cow, cyborg, demon, devil, dinosaur, dog,
    dragon, duck, dwarf, fairy, fish, fox, frog, ghost, ghoul, gladiator, gnome, goat, goblin, gorilla, horse, kitten,
    knight, lion, lizard, mermaid, monster, mouse, ninja, ogre, orc, owl, panda, parrot, penguin, pig, princess, puppy,
    rabbit, samurai, shark, snake, spider, tiger, troll, unicorn, werewolf, wolf, yeti, zombie, vampire, elf, alien,
    robot, clown, pirate, wizard, witch, viking, superhero, astronaut"""
_SCENERY = """balloon, bike, boat, bouquet, cake, candle, car, castle, cave, city, cityscape, clouds, confetti, desert,
    fire, fireworks, flag, flames, flower, fog, forest, galaxy, garden, guitar, gun, island, jetpack, jungle, lake,
    lightning, lightsaber, logo, mars, meadow, microphone, moon, motorbike, mountain, ocean, planet, rain, raining,
    river, sea, shield, sky, skyline, smoke, snowing, space, spaceship, stars, storm, street, sunrise, sunset, sword,
    throne, tower, tree, umbrella, underwater, volcano, wand, waterfall, wind, yacht, watermark, bokeh, blur, grainy,
    monochrome, greyscale, polaroid, vignette, hologram, mosaic, graffiti, origami, minecraft, simpsons, emoji"""
SIGHTS = ", ".join((_WORN, _CREATURES, _SCENERY))
