#!/bin/sh
# Wraps gzip as a comparison: the normalized compression distance, near 0 for files that are alike and near 1 for
# files that have nothing in common. gzip looks back 32 KB, so it suits files smaller than that.
#
#   pairgrid run texts/ --using 'exec:./compression-distance.sh {a} {b}' --timeout 30s --out distances.csv
set -e

# Each call has a working folder of its own, so these names never clash.
gzip -9 < "$1" > a.gz
gzip -9 < "$2" > b.gz
cat "$1" "$2" | gzip -9 > both.gz

awk -v a="$(wc -c < a.gz)" -v b="$(wc -c < b.gz)" -v both="$(wc -c < both.gz)" \
  'BEGIN { printf "%.6f\n", (both - (a < b ? a : b)) / (a > b ? a : b) }'
