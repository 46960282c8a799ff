"""What colour words mean, for each kind of thing. A word that a palette lacks is looked up in `GENERAL`."""

from PIL import ImageColor

from nerf_diffusion.prompts.look import Colour

Palette = dict[str, Colour]

_DARKEST, _LIGHTEST = 14, 232  # of 255: no pigment is as black or as pure as a screen


def from_bytes(red: float, green: float, blue: float, *_alpha: float) -> Colour:
    return round(red) / 255, round(green) / 255, round(blue) / 255


def _palette(table: str) -> Palette:
    """From rows of `name/synonym rrggbb`."""
    rows = (row.strip().rsplit(" ", 1) for row in table.split(","))
    return {name: from_bytes(*bytes.fromhex(code)) for names, code in rows for name in names.split("/")}


def _pigment(css_name: str) -> Colour:
    return from_bytes(*(_DARKEST + (_LIGHTEST - _DARKEST) * each / 255 for each in ImageColor.getrgb(css_name)))


CSS = {name: _pigment(name) for name in ImageColor.colormap if "gray" not in name}
GENERAL = CSS | _palette(
    """
    black/jet black/jet/ebony/raven 121214, dark 1e1b1b, brown 5c3a22, red b02424, fire engine red ce2020,
    yellow e6cd28, orange e6821e, blue 3442a0, navy 21244c, green 2c6a32, purple 6a2c78, maroon 641a1c,
    pink e682a0, gold/golden/brass d4af50, silver/chrome/steel/metal/metallic/platinum c0c2c6, rose gold cc9482,
    copper b86e3c, bronze 96693a, gunmetal 4a4e54, diamond e4eaf0, tortoiseshell/tortoise shell/tortoise 522e16,
    charcoal 36383c, slate 66727f, cream/off white e8dfc8, camel b88f5a, straw d2b678, sand c8b48c, taupe 82695a,
    coffee/mocha/espresso 4a3226, chocolate 4e2e1c, caramel a86c34, chestnut 6e3a22, mahogany 5c241c, amber cc8a1e,
    rust a2461e, mustard cca226, lemon e8de50, peach eaa884, nude be8c78, champagne dcc4a0, apricot e8a468,
    burgundy/wine/bordeaux/oxblood 6a1628, cherry 9e1228, ruby a0122e, scarlet d22818, brick 96382a, blood red 800e12,
    berry/raspberry 8e1e4c, rose d06e82, blush pink e0a0a4, bubblegum ee82b4, baby pink ecbcc8, mauve a0708c,
    lilac bea0d2, lavender b4a4dc, plum 6a2e5a, aubergine/eggplant 46203e, violet 7a3cb4, periwinkle 9ca2e2,
    azure 3c8cdc, cobalt 1446aa, sapphire 143c96, denim 3c5a82, baby blue/ice blue/icy blue a8cce8,
    electric blue 1464eb, ocean blue 14649b, emerald 148c5a, jade 32a078, mint 9cdcba, sage 96a682,
    army green 4b5328, khaki a8986c, moss 5a6b34, pine/hunter green/bottle green 1c4630, seafoam 8cd2b4,
    pistachio a8c484, kelly green 3c9a34, cerulean 2478b4, peacock/petrol 125a6e, amethyst 8c5ab4, grape 5a2a72,
    mulberry 70284c, cranberry/garnet 8c1c30, merlot/claret 641a2c, cerise d22868, watermelon e65064, strawberry d23c4c,
    candy pink/candy floss/cotton candy/barbie pink ec8cbe, tangerine/pumpkin/carrot e67420, burnt orange b4501c,
    terracotta b45a3c, cinnamon 8c4a28, toffee/cognac 94582a, walnut/cocoa 503424, ochre c08c28, canary/sunshine ecd434,
    graphite/pewter 5a5c60, stone/oatmeal bcb4a0, onyx 141416
    """
)

_DYES: Palette = {
    "pink": (0.76, 0.41, 0.52),
    "blue": (0.15, 0.27, 0.48),
    "red": (0.48, 0.12, 0.12),
    "green": (0.16, 0.38, 0.27),
    "purple": (0.36, 0.22, 0.47),
    "ginger": (0.57, 0.3, 0.16),
    "blonde": (0.69, 0.575, 0.42),
    "brown": (0.3, 0.19, 0.12),
    "black": (0.07, 0.065, 0.07),
    "grey": (0.58, 0.58, 0.59),
    "rose": (0.72, 0.45, 0.47),
    "magenta": (0.64, 0.15, 0.47),
    "navy": (0.08, 0.11, 0.26),
    "azure": (0.2, 0.45, 0.7),
    "crimson": (0.46, 0.08, 0.16),
    "scarlet": (0.64, 0.13, 0.09),
    "emerald": (0.08, 0.42, 0.29),
    "violet": (0.38, 0.19, 0.6),
    "lavender": (0.62, 0.56, 0.76),
    "lilac": (0.68, 0.54, 0.71),
    "orange": (0.78, 0.39, 0.11),
    "copper": (0.58, 0.27, 0.13),
    "auburn": (0.39, 0.17, 0.11),
    "golden": (0.73, 0.56, 0.3),
    "yellow": (0.8, 0.69, 0.2),
    "chestnut": (0.34, 0.18, 0.11),
    "dark": (0.13, 0.1, 0.08),
    "silver": (0.68, 0.69, 0.72),
    "white": (0.85, 0.84, 0.82),
}
_SAME_DYE = {"brunette": "brown", "fair": "blonde", "raven": "black", "gold": "golden", "natural red": "ginger"}
HAIR = (
    _DYES
    | {name: _DYES[dye] for name, dye in _SAME_DYE.items()}
    | _palette(
        """
        platinum blonde/platinum/white blonde/icy blonde/pearl blonde/ice blonde/bleach blonde/bleached blonde d6cab2,
        light blonde/pale blonde c8b08a, dark blonde/dirty blonde 8a704e, ash blonde/ashy blonde/cool blonde a89a86,
        golden blonde/warm blonde bc965c, honey blonde/honey b08448, strawberry blonde b87e56,
        sandy blonde/sandy a88c66,
        light brown 785636, dark brown/dark brunette 302016, ash brown/ashy brown/cool brown/mousy brown/mousy 5e5044,
        golden brown/warm brown 6e4826, reddish brown 5c2e1c, chocolate 40261a, caramel 8c5c30, mahogany 4c1e18,
        burgundy/wine 541424, cherry 7c1220, rose gold be8878, salt and pepper/greying 6c6b6c,
        ash/ash grey 86847f, medium brown 523622, medium blonde a48862,
        jet black/jet 0c0c0e, blue black 0e111c, teal 14626a, butter blonde/buttery blonde/creamy blonde d0b884,
        beige blonde/champagne blonde bca888, caramel blonde a47844, bronde 806040, titian 94401e
        """
    )
)
LIPS = {"red": (0.58, 0.09, 0.13), "pink": (0.8, 0.3, 0.46), "black": (0.1, 0.07, 0.09)} | _palette(
    "nude/beige b47868, rose b45460, coral dc604e, peach dc8a6e, brown 70402e, purple 64286e, mauve 9a5a6c, plum 5e2040"
)
POWDER = _palette("smoky 3a343a, blue 3c5ab4, green 3c7850, purple 6e3c8c, red be3c3c, pink d6708c, coral e2745e")
IRISES = _palette(
    """
    blue 587ca2, green 5e7c4e, brown 52341e, hazel 7a6838, grey 7c848a, amber/golden/gold/honey a2702a, black 1a1412,
    dark 2c1e16, violet/purple 6e5a96, red 962420, ice blue/icy blue/baby blue 94b2c8, emerald 327852
    """
)
SKIN: Palette = {"blue": (0.33, 0.5, 0.74), "green": (0.42, 0.6, 0.33)} | _palette("red be4638, purple 8a5caa")

BY_SLOT = {
    **dict.fromkeys(("hair colour", "facial hair", "brows"), HAIR),
    **dict.fromkeys(("eyeshadow", "liner", "blush"), POWDER),
    "lips": LIPS,
    "eyes": IRISES,
    "skin": SKIN,
}
