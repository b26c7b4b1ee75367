import argparse
from collections import Counter

from .running import verdicts

parser = argparse.ArgumentParser(description="Hold derive-verify against mpmath on seeded random models.")
parser.add_argument("first", type=int)
parser.add_argument("last", type=int)
parser.add_argument("--seconds", type=float, default=10, help="for each question, and again for its reference")
parser.add_argument("--steps", action="store_true", help="audit each step of each derivation too")
parser.add_argument("--all", action="store_true", help="print the right answers too")
options = parser.parse_args()

counts = Counter()
for seed in range(options.first, options.last + 1):
    for verdict, question, said in verdicts(seed, options.seconds, options.steps):
        counts[verdict] += 1
        if verdict != "right" or options.all:
            print(seed, verdict, question, said, sep="\t", flush=True)
print(f"{counts.total()} questions:", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
raise SystemExit(bool(counts.keys() - {"right", "refused", "unjudged"}))
