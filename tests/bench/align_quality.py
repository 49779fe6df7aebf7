#!/usr/bin/python3
"""Counts how Align does on seeded cases and on real pictures. No case is left out, and a refusal is a miss.

A case is right within its tolerance, near if it misses that but is within a pixel or three times the tolerance, and else
wrong or skipped. For unrelated frames, only a refusal is right.
"""

import argparse
import functools
import json
import multiprocessing
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import align_pictures
import align_rules
from align_kinds import KINDS
from align_peers import peers_for
from library import Library
from photographs import LARGE

FLOORS = json.loads(Path(__file__).with_name("align_floors.json").read_text())
NAMED = {"rules": align_rules.cases, "pictures": align_pictures.cases}
OURS = "gimp-correlate"
open_library = functools.cache(Library)


def verdict_on(case, matrices):
    """With the largest error, as a share of the tolerance."""
    skipped = [matrix is None for matrix in matrices]
    if case.truths is None:
        return "right" if all(skipped) else "wrong", 0
    # A wrong piece outweighs a skipped one.
    errors = (
        case.errors([np.array(truth if miss else found) for found, truth, miss in zip(matrices, case.truths, skipped)])
        if not all(skipped)
        else []
    )
    worst = max((share for share, _ in errors), default=0)
    if any(share > 3 and pixels > 1 for share, pixels in errors):
        return "wrong", worst
    return "skipped" if any(skipped) else "right" if worst <= 1 else "near", worst


def trial(options, kind, key):
    """Each tool's verdict on one case, and our time."""
    case = dict(NAMED[kind]())[key]() if kind in NAMED else KINDS[kind](np.random.default_rng(key))
    library, start = open_library(options.build, options.device), time.perf_counter()
    found = {OURS: [row and row.matrix for row in library.align(case.frames, case.motion, **case.options)]}
    seconds = time.perf_counter() - start
    found |= {tool: [peer(*case.frames)] for tool, peer in (peers_for(case) if options.peers else {}).items()}
    return {tool: verdict_on(case, matrices) for tool, matrices in found.items()}, seconds


def count(options, kind, pool):
    if kind in NAMED:
        keys = [name for name, _ in NAMED[kind]() if options.named in name]
    else:
        keys = [*range(options.first_seed, options.first_seed + (options.cases or FLOORS[kind]["cases"]))]
        keys += [] if options.cases else FLOORS[kind].get("hard_seeds", [])
    counts, total = defaultdict(Counter), 0
    for key, (verdicts, seconds) in zip(keys, pool.imap(functools.partial(trial, options, kind), keys)):
        total += seconds
        for tool, (verdict, _) in verdicts.items():
            counts[tool][verdict] += 1
        if options.verbose and (kind == "pictures" or verdicts[OURS][0] != "right"):
            told = "; ".join(f"{tool} {verdict} {share:.2f}" for tool, (verdict, share) in verdicts.items())
            print(f"  {kind} {key}, {seconds:.2f} s: {told}")
    for tool, verdicts in counts.items():
        told = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("right", "near", "skipped", "wrong"))
        print(f"{kind}: {told}; {total / len(keys):.3f} s each" if tool == OURS else f"  {tool}: {told}", flush=True)
    return counts[OURS]


def meets_floors(kind, verdicts):
    floors = FLOORS[kind]
    met = verdicts["right"] >= floors["right"] and all(verdicts[miss] <= floors[miss] for miss in ("skipped", "wrong"))
    if not met:
        print(
            f"FAILED: {kind} must have at least {floors['right']} right, and at most {floors['skipped']} skipped and {floors['wrong']} wrong"
        )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the meson build folder")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--kinds", nargs="+", choices=[*KINDS, *NAMED], default=[*KINDS, *NAMED])
    parser.add_argument(
        "--cases", type=int, help="of each kind; without this, those in align_floors.json are held to its floors"
    )
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--named", default="", help="only the real pictures and rules with this in their name")
    parser.add_argument("--peers", action="store_true", help="count OpenCV's and scikit-image's answers too")
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    if not LARGE:
        parser.error("install Debian's mate-backgrounds, which has the photographs")
    outcomes = Counter()
    with multiprocessing.get_context("spawn").Pool(options.workers) as pool:
        for kind in options.kinds:
            if kind == "pictures" and not align_pictures.FOLDER.is_dir():
                print("pictures: SKIPPED, since CORRELATE_TEST_IMAGES names no folder")
                outcomes["skipped"] += 1
                continue
            verdicts = count(options, kind, pool)
            if not (options.cases or options.named or options.first_seed):
                outcomes["passed" if meets_floors(kind, verdicts) else "failed"] += 1
    if outcomes:
        print(", ".join(f"{outcomes[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped")))
    return outcomes["failed"] > 0


if __name__ == "__main__":
    sys.exit(main())
