import sys

import numpy
import sklearn
from common import report, save
from sklearn.metrics import pairwise_distances

path, metric = sys.argv[1:]
# BLAS uses every core already, and n_jobs would only add copies.
with sklearn.config_context(assume_finite=True):
    save(pairwise_distances(numpy.load(path), metric=metric))
report(f"scikit-learn {sklearn.__version__}")
