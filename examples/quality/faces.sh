#!/bin/sh
# Usage: faces.sh TABLE
# TABLE lists the ORL faces, with the columns file and subject (s1 to s40). Results go to the current folder.
set -eu
table=$1
pairgrid=${PAIRGRID:-pairgrid}

echo "# Which matcher is better?"
for function in euclidean manhattan correlation; do
  $pairgrid run "$table" --using $function --name $function >&2
done
$pairgrid quality euclidean manhattan correlation --label subject --out matchers

echo "# Is it worse for some group?"
# The faces come with no demographics, so the subjects are split by their numbers.
awk -F, 'NR == 1 { print "file,cohort" } NR > 1 { print $1 "," (substr($2, 2) + 0 <= 20 ? "s1-s20" : "s21-s40") }' \
  "$table" >cohorts.csv
$pairgrid quality manhattan --label subject --labels cohorts.csv --by cohort --out cohorts

echo "# Does fusing two help?"
$pairgrid fuse euclidean correlation --name fused
$pairgrid quality euclidean correlation fused --label subject --out fusion

echo "# Can I get this figure again next year?"
$pairgrid bundle fusion --out fusion.bundle.json
$pairgrid reproduce fusion.bundle.json --data "$(dirname "$table")"

echo "# Are any labels wrong?"
# Five faces are given the label of another subject, on purpose.
awk -F, 'NR == 1 { print "file,subject" } NR > 1 { print $1 "," (NR % 80 == 15 ? "s" (substr($2, 2) + 17) % 40 + 1 : $2) }' \
  "$table" >mislabelled.csv
$pairgrid suspects manhattan --label subject --labels mislabelled.csv --limit 10
