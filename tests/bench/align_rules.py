"""Seeded cases that each fail if one proposer or rule of registration is taken out, named after it."""

from dataclasses import replace
from functools import partial

import numpy as np

from align_kinds import KINDS

# The kind, the seed, and what is changed in that case.
RULES = {
    "coarse-shifts": ("spoilt", 790007, {}),
    "distinct-fit": ("piece", 800080, {}),
    "distinct-fit on detail": ("piece", 800107, {}),
    "small-rotations": ("noisy-scan", 810036, {}),
    "fine-shifts": ("scanned", 800016, {}),
    "fine-keypoints": ("turned-piece", 810005, {}),
    "rotations": ("turned", 790004, {}),
    "shifts-near-home": ("grid", 781012, {}),
    "search with matched tones": ("spoilt", 790015, {}),
    "rounds of tone matching": ("spoilt", 790002, {"tolerance": 0.1}),
    "limit on the error with matched tones": ("moon", 790004, {"tolerance": 0.08}),
    "coarser fit in noise": ("turned", 790006, {"tolerance": 0.19}),
    "larger patches in noise": ("field-stop", 781017, {"tolerance": 0.05}),
    "small patches under parallax": ("scanned", 790003, {}),
    "snapping before the fits for noise": ("piece", 780014, {"tolerance": 0, "motion": "auto"}),
    "widest support": ("video", 790003, {}),
}


def case_of(kind, seed, changes):
    return replace(KINDS[kind](np.random.default_rng(seed)), **changes)


def cases():
    """Each name, with the function that makes its case."""
    return [(name, partial(case_of, *row)) for name, row in RULES.items()]
