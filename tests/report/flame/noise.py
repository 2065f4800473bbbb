"""How often diff gives a false alarm, and how often it finds a change, on seeded runs of 5,000 samples.

bench/compare/diff.sh asks the same of real runs.
"""
import collections
import json
import random
import subprocess

PAIRS = 20
generator = random.Random(1)


def write_run(path, others, grown, length=5000):
    """`solve` has 20% or 25%. The run's speed drifts by 5%, and each function's by 2% more."""
    harmonic = sum(1 / (i + 1) for i in range(others))
    shares = {f"main;pass{i % 7};f{i}": 0.8 / (i + 1) / harmonic for i in range(others)}
    shares["main;solve"] = 0.2 * (4 / 3 if grown else 1)
    weights = [share * generator.gauss(1, 0.02) for share in shares.values()]
    samples = round(length * sum(weights) * generator.gauss(1, 0.05))
    counts = collections.Counter(generator.choices(list(shares), weights, k=samples))
    with open(path, "w", encoding="utf-8") as folded:
        folded.writelines(f"{stack} {count}\n" for stack, count in counts.items())
    return path


def compare(*arguments):
    command = ["prof-sample", "diff", "--json", "-n", "5", *arguments]
    return json.loads(subprocess.check_output(command))


def finds_solve(result):
    return any(row["name"] == "solve" and row["self"]["verdict"] == "grew" for row in result["functions"])


for others in (1, 4, 2000):
    alarms = found = 0
    for _ in range(PAIRS):
        base = write_run("base", others, False)
        alarms += compare(base, write_run("equal", others, False))["significant"]
        found += finds_solve(compare(base, write_run("grown", others, True)))
    print(f"{others} other functions: {alarms} false alarms, {found} found, of {PAIRS}")
    assert alarms <= 2 and found >= PAIRS * 0.75

for short, long in ((5, 5), (30, 30), (3, 1000), (100, 10000)):
    alarms = sum(compare("--shares", write_run("short", 200, False, short),
                         write_run("long", 200, False, long))["significant"] for _ in range(PAIRS))
    print(f"{short} samples against {long}: {alarms} false alarms")
    assert alarms <= 2
