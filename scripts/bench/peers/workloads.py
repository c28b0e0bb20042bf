"""Users' functions on sequences, for pairgrid and its peers alike."""

import difflib
import time


def trivial(a, b):
    return len(a) - len(b)


def spin(a, b, seconds=0.0):
    """Burns CPU time, so that a core taken away from it shows as lost."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
    return len(a) - len(b)


def uneven(a, b):
    return difflib.SequenceMatcher(None, a, b, autojunk=False).ratio()
