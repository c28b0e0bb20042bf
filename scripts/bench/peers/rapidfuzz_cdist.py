import sys

import rapidfuzz
from common import CORES, read_fasta, report, save, timed, triangle_share
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

items, rows = read_fasta(sys.argv[1]), int(sys.argv[2])
save(timed(lambda: cdist(items[:rows], items, scorer=Levenshtein.distance, dtype="int32", workers=CORES)))
report(f"RapidFuzz {rapidfuzz.__version__} `cdist`", triangle_share(rows, len(items)))
