"""What a labelled pixel may show."""

from enum import IntEnum

UNSURE = 255


class Class(IntEnum):
    """The first six are in the order of `Parts`."""

    SKIN = 0
    EARS = 1
    BEARD = 2
    HAIR = 3
    HEADWEAR = 4
    CLOTHES = 5
    SUNGLASSES = 6
    HAND = 7
    BACKGROUND = 8
