import argparse
from collections import Counter
from functools import partial

from . import consistency, running
from .outcomes import FAULTS

parser = argparse.ArgumentParser(description="Hold derive-verify against mpmath, or itself, on seeded random models.")
parser.add_argument("first", type=int)
parser.add_argument("last", type=int)
parser.add_argument("--seconds", type=float, default=10, help="for each question, counted in the verifier's steps")
kinds = parser.add_mutually_exclusive_group()
kinds.add_argument("--grammar", action="store_true", help="draw from the grammar, and check for consistency")
kinds.add_argument("--steps", action="store_true", help="audit each step of each derivation too")
parser.add_argument("--all", action="store_true", help="print the right answers too")
options = parser.parse_args()

findings = consistency.findings if options.grammar else partial(running.findings, steps=options.steps)
counts = Counter()
for seed in range(options.first, options.last + 1):
    for found in findings(seed, options.seconds):
        counts[found.verdict] += 1
        if found.verdict not in ("right", "input error") or options.all:
            print(seed, *found, sep="\t", flush=True)
print(f"{counts.total()} checks:", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
raise SystemExit(not FAULTS.isdisjoint(counts))
