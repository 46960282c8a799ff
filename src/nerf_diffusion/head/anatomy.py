"""Names for points of MediaPipe's 468-point face mesh. Right and left are the subject's; loops are closed."""

POINTS = 468
FACE_WIDTH_M = 0.15
"""From cheek to cheek. A photo has no scale of its own, so every face is taken to be about this wide."""

NOSE_TIP, NOSE_BASE, NOSE_BRIDGE, CHIN, FOREHEAD = 4, 2, 168, 152, 10
EYE_CORNERS = [33, 133, 362, 263]
BEFORE_EARS = [234, 454]

# fmt: off
OVAL = [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
        152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109]
RIGHT_EYE = [33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7]
LEFT_EYE = [263, 466, 388, 387, 386, 385, 384, 398, 362, 382, 381, 380, 374, 373, 390, 249]
RIGHT_BROW = [70, 63, 105, 66, 107, 55, 65, 52, 53, 46]
LEFT_BROW = [300, 293, 334, 296, 336, 285, 295, 282, 283, 276]
LIPS = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
MOUTH = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
RIGHT_CHEEK = [117, 118, 101, 205, 207, 213, 147, 123]
LEFT_CHEEK = [346, 347, 330, 425, 427, 433, 376, 352]
NOSE = [168, 6, 195, 4, 2, 98, 327, 129, 358]
# fmt: on

KEYPOINTS = [
    *OVAL[::2],
    *RIGHT_EYE[::2],
    *LEFT_EYE[::2],
    *RIGHT_BROW,
    *LEFT_BROW,
    *LIPS[::2],
    0,
    17,
    *MOUTH[::5],
    *NOSE,
]
"""The points that can be seen in a picture. The others follow from them."""
