"""Our own designs of signs, as strokes on a square of 100 units with y downwards.

Strokes are separated by semicolons: `line WIDTH X Y X Y...`, `arrow` likewise, `fill X Y X Y...`, `dot X Y RADIUS`,
`ring WIDTH X Y RADIUS`, `text LEFT TOP RIGHT BOTTOM WORD`, and a colour's name, which holds from there on.
"""

from data.signs.classes import LIMITS_KMH


def number(value: int) -> str:
    half_width = {1: 12, 2: 24, 3: 30}[len(str(value))]
    return f"text {50 - half_width} 32 {50 + half_width} 68 {value}"


# Each plate's last word sets the colour of the pictogram that follows it.
RING = "white; dot 50 50 50; red; dot 50 50 49; white; dot 50 50 37; black"
DISC = "white; dot 50 50 50; blue; dot 50 50 48; white"
PLAIN = "white; dot 50 50 50; black; ring 2 50 50 48"
TRIANGLE = "white; line 8 50 4 96 96 4 96 50 4; red; line 6 50 6 95 95 5 95 50 6; fill 50 6 95 95 5 95; white; "
TRIANGLE += "fill 50 25 82 88 18 88; black"
DIAMOND = "white; fill 50 0 100 50 50 100 0 50; black; line 1 50 2 98 50 50 98 2 50 50 2; yellow; "
DIAMOND += "fill 50 19 81 50 50 81 19 50; black; line 1 50 19 81 50 50 81 19 50 50 19"
OCTAGON = "white; fill 29 0 71 0 100 29 100 71 71 100 29 100 0 71 0 29; red; "
OCTAGON += "fill 31 4 69 4 96 31 96 69 69 96 31 96 4 69 4 31; white"
YIELD = "white; line 8 50 96 96 4 4 4 50 96; red; line 6 50 94 95 5 5 5 50 94; fill 50 94 95 5 5 5; white; "
YIELD += "fill 50 75 82 12 18 12; black"
AMERICAN = "yellow; fill 50 0 100 50 50 100 0 50; black; line 2 50 4 96 50 50 96 4 50 50 4"
BOARD = "fill 0 0 100 0 100 100 0 100"
BORDER = "line 2 4 4 96 4 96 96 4 96 4 4"
BLUE_BOARD = f"blue; {BOARD}; white; {BORDER}"
WHITE_BOARD = f"white; {BOARD}; black; {BORDER}"
NO_PARKING = "red; dot 50 50 50; blue; dot 50 50 38; red; line 10 22 22 78 78"
BARRED = "red; line 8 23 23 77 77"
ENDED = "black; " + "; ".join(f"line 1.4 {82 + step} {18 + step} {18 + step} {82 + step}" for step in (-5, -2, 0, 2, 5))

LEFT_CAR = "fill 21 59 21 49 25 41 41 41 45 49 45 59 41 59 41 56 25 56 25 59"
RIGHT_CAR = "fill 55 59 55 49 59 41 75 41 79 49 79 59 75 59 75 56 59 56 59 59"
WINDOWS = "white; fill 25 48 27 43 39 43 41 48; fill 59 48 61 43 73 43 75 48"
LORRY_BEHIND = "fill 23 32 48 32 48 66 43 66 43 61 28 61 28 66 23 66"
LOW_CAR = "fill 55 66 55 56 59 48 74 48 78 56 78 66 74 66 74 63 59 63 59 66; white; fill 59 55 61 50 72 50 74 55"
WALKER = "dot 49 47 3; line 5 50 53 51 66; line 3 41 83 46 73 51 66 54 75 61 82; line 2.4 42 65 49 54 56 59 58 66"
BICYCLE = "ring 2 38 76 8; ring 2 62 76 8; line 2 38 76 44 64 58 64 62 76 51 76 44 66; line 2 51 76 57 61 60 61"
CAR = "fill 28 70 28 48 35 32 65 32 72 48 72 70 64 70 64 63 36 63 36 70; white; fill 35 47 39 36 61 36 65 47"
U_TURN = "arrow 8 63 74 63 42 59 32 50 28 41 32 37 42 37 76"
TURN_LEFT = "arrow 11 62 82 62 52 58 42 48 37 16 37"
TURN_RIGHT = "arrow 11 38 82 38 52 42 42 52 37 84 37"
CIRCLING = "arrow 7 65 25 54 20 42 21 24 35; arrow 7 21 50 23 62 30 72 51 82; arrow 7 65 76 74 68 79 56 75 33"

KNOWN = {label: f"{RING}; {number(limit_kmh)}" for label, limit_kmh in LIMITS_KMH.items()} | {
    6: f"{PLAIN}; grey; {number(80)}; {ENDED}",
    9: f"{RING}; {RIGHT_CAR}; red; {LEFT_CAR}; {WINDOWS}",
    10: f"{RING}; red; {LORRY_BEHIND}; black; {LOW_CAR}",
    11: f"{TRIANGLE}; fill 50 46 56 56 56 84 50 80 44 84 44 56; line 5 38 67 62 67",
    12: DIAMOND,
    13: YIELD,
    14: f"{OCTAGON}; text 11 33 89 67 STOP",
    15: RING,
    16: f"{RING}; fill 39 37 78 37 78 57 39 57; fill 22 59 22 49 26 42 36 42 36 59; dot 31 60 4.5; dot 66 60 4.5",
    17: "white; dot 50 50 50; red; dot 50 50 48; white; fill 11 41 89 41 89 59 11 59",
    18: f"{TRIANGLE}; dot 50 47 4; fill 46 47 54 47 52 73 48 73; dot 50 81 4",
    19: f"{TRIANGLE}; line 7 56 82 56 70 53 63 42 57",
    20: f"{TRIANGLE}; line 7 44 82 44 70 47 63 58 57",
    21: f"{TRIANGLE}; line 6 56 83 56 74 45 66 45 60 51 51",
    22: f"{TRIANGLE}; fill 27 84 27 78 33 77 37 72 41 71 46 77 54 77 59 71 63 72 67 77 73 78 73 84",
    23: f"{TRIANGLE}; fill 41 66 40 58 44 50 55 52 60 61 59 69 55 65 45 63; white; fill 44 57 46 53 53 54 55 58; "
    "black; line 2 43 69 37 74 47 78 32 84; line 2 57 71 51 75 64 79 52 84",
    24: f"{TRIANGLE}; line 4.5 44 52 44 83; line 4.5 54 52 54 63 61 72 61 83",
    25: f"{TRIANGLE}; dot 50 52 3; line 6 46 58 41 68; line 3.4 33 83 41 68 46 75 46 83; line 2 37 62 58 78; "
    "line 2.4 47 58 50 71; fill 51 85 63 70 74 85",
    26: f"{TRIANGLE}; red; dot 50 52 5.5; yellow; dot 50 65 5.5; green; dot 50 78 5.5",
    27: f"{TRIANGLE}; {WALKER}",
    28: f"{TRIANGLE}; dot 54 52 3; line 6 55 58 57 69; line 3 51 83 52 75 57 69 61 76 68 80; dot 40 62 2.6; "
    "line 2 46 68 54 58 63 64; line 5 41 67 42 75; line 2.4 34 84 42 75 48 83; line 2 34 72 41 67 46 68",
    29: f"{TRIANGLE}; {BICYCLE}",
    30: f"{TRIANGLE}; line 2.6 50 51 50 85; line 2.6 36 59 64 77; line 2.6 64 59 36 77; ring 2 50 68 10",
    31: f"{TRIANGLE}; line 8 47 67 58 73; line 4 46 66 45 58 41 59; line 1.6 44 50 46 56 52 50; "
    "line 2.4 45 68 37 67 36 73; line 2.6 59 74 63 80 71 84",
    32: f"{PLAIN}; {ENDED}",
    33: f"{DISC}; {TURN_RIGHT}",
    34: f"{DISC}; {TURN_LEFT}",
    35: f"{DISC}; arrow 12 50 85 50 10",
    36: f"{DISC}; arrow 9 40 85 40 11; arrow 9 40 78 44 65 54 59 88 59",
    37: f"{DISC}; arrow 9 60 85 60 11; arrow 9 60 78 56 65 46 59 12 59",
    38: f"{DISC}; arrow 12 26 26 77 77",
    39: f"{DISC}; arrow 12 74 26 23 77",
    40: f"{DISC}; {CIRCLING}",
    41: f"{PLAIN}; grey; {LEFT_CAR}; {RIGHT_CAR}; {WINDOWS}; {ENDED}",
    42: f"{PLAIN}; grey; {LORRY_BEHIND}; {LOW_CAR}; {ENDED}",
}
# Older and foreign forms with the same meaning.
VARIANTS = {
    11: [f"{TRIANGLE}; fill 50 44 57 54 57 86 43 86 43 54; line 6 35 70 65 70"],
    13: [
        f"{YIELD}; red; fill 50 80 86 10 14 10; white; fill 50 58 70 20 30 20",
        f"{YIELD}; red; fill 50 80 86 10 14 10; white; fill 50 60 72 19 28 19; red; text 34 23 66 33 YIELD",
        f"{YIELD}; text 32 17 68 29 GIVE; text 36 33 64 44 WAY",
    ],
    21: [f"{TRIANGLE}; line 7 55 83 55 70 45 66 45 50"],
    27: [f"{TRIANGLE}; {WALKER}; line 3 30 84 34 78; line 3 50 85 50 78; line 3 70 84 66 78"],
    29: [f"{TRIANGLE}; {BICYCLE}; dot 48 49 3; line 4 50 54 55 62 49 68 51 75"],
}
FACING_EITHER_WAY = frozenset({23, 25, 27, 28, 29, 31})

# Signs outside the 43, which the classifier learns to call unknown.
OTHER_LIMITS = (5, 10, 15, 25, 35, 40, 40, 40, 45, 55, 65, 75, 90, 90, 90, 110, 110, 130, 130, 140)
ARROWS = (U_TURN, TURN_LEFT, TURN_RIGHT, "arrow 10 50 80 50 18", "arrow 12 15 50 88 50", "arrow 12 85 50 12 50")
FIGURES = (CAR, f"raised; {WALKER}", f"raised; {BICYCLE}", "text 35 28 67 72 P")
OTHERS = (
    [f"{RING}; {number(limit)}" for limit in OTHER_LIMITS],
    [f"{plate}; {number(limit)}" for plate in (DISC, f"{WHITE_BOARD}; text 18 9 82 25 LIMIT") for limit in (30, 50, 60)]
    + [f"{PLAIN}; grey; {number(limit)}; {ENDED}" for limit in (30, 40, 50, 70, 100, 120)],
    [NO_PARKING, f"{NO_PARKING}; line 10 78 22 22 78", f"{DIAMOND}; {ENDED}"]
    + [
        f"{RING}; {figure}"
        for figure in (*FIGURES, "text 24 40 76 60 3.8m; fill 41 17 59 17 50 31", "text 26 36 74 62 5.5t")
    ]
    + [f"{RING}; arrow 8 38 26 38 78; red; arrow 8 62 74 62 22"],
    [f"{RING}; {mark}; {BARRED}" for mark in (*ARROWS[:4], *FIGURES)],
    [f"{DISC}; {mark}" for mark in (U_TURN, *ARROWS[4:], *FIGURES, "arrow 9 50 25 20 70; arrow 9 50 25 80 70")],
    [f"{plate}; {mark}" for plate in (BLUE_BOARD, WHITE_BOARD, AMERICAN) for mark in (*ARROWS, *FIGURES)]
    + [
        f"{BLUE_BOARD}; fill 50 12 90 88 10 88; black; {WALKER}",
        f"{BLUE_BOARD}; line 16 50 85 50 40; red; line 16 28 28 72 28",
    ],
    [
        f"{TRIANGLE}; {mark}"
        for mark in (
            "line 5 38 57 62 82; line 5 62 57 38 82",  # crossroads
            "arrow 4 43 56 43 86; arrow 4 57 84 57 53",  # two-way traffic
            "fill 26 85 74 85 66 66; text 38 58 58 70 10%",
            "fill 26 85 74 85 34 66; text 42 58 62 70 12%",
            "line 4.5 46 52 46 63 39 72 39 83; line 4.5 54 52 54 63 61 72 61 83",
            "line 4.5 46 52 46 63 39 72 39 83; line 4.5 56 52 56 83",
            "line 2.6 31 69 69 69; line 2.6 31 78 69 78; line 3 37 63 37 84; line 3 50 63 50 84; line 3 63 63 63 84",
            "fill 32 80 32 68 38 68 38 60 42 60 42 68 56 68 56 60 66 60 66 80; dot 39 81 4; dot 58 81 4",  # a train
            "arrow 4 57 58 46 56 37 66; arrow 4 37 71 42 80 54 83; arrow 4 59 80 63 72 60 60",
            "fill 55 50 74 85 58 85; dot 48 60 3; dot 45 71 4; dot 39 81 3",  # falling rocks
            "fill 35 62 66 62 66 83 62 83 61 74 44 74 43 83 39 83 38 69 32 68",  # cattle
        )
    ],
)
