"""What the peers' scripts share: reading, saving durably, and telling the benchmark what was done."""

import json
import os
import time

CORES = int(os.environ["CORES"])
_facts = {"trialSeconds": 0, "workSeconds": 0}


def read_fasta(path):
    with open(path) as file:
        return ["".join(record.split("\n")[1:]) for record in file.read().split(">")[1:]]


def fastest(settings, trial):
    """The name of the setting with which `trial` is quickest."""
    times = {}
    for name, setting in settings.items():
        started = time.perf_counter()
        trial(setting)
        times[name] = time.perf_counter() - started
    _facts["trialSeconds"] += sum(times.values())
    return min(times, key=times.get)


def timed(work):
    """Does the part that grows with the number of pairs."""
    started = time.perf_counter()
    result = work()
    _facts["workSeconds"] += time.perf_counter() - started
    return result


def triangle_share(rows, count):
    """What `rows` whole rows are of the work of a peer that computes each unordered pair once."""
    return rows * count / (count * (count - 1) / 2)


def save(values, path="peer.npy"):
    import numpy

    with open(path, "wb") as file:
        numpy.save(file, values)
        make_durable(file)


def make_durable(file):
    file.flush()
    os.fsync(file.fileno())


def report(name, share=1):
    print(json.dumps({"name": name, "share": share, **_facts}))
