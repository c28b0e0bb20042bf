import sys

import numpy
import scipy
from common import report, save
from scipy.spatial.distance import pdist

path, metric = sys.argv[1:]
save(pdist(numpy.load(path), {"manhattan": "cityblock"}.get(metric, metric)).astype("float32"))
report(f"SciPy {scipy.__version__} `pdist` (can use one core)")
