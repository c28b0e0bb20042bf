#!/bin/sh
# Takes the ORL faces from import to a matrix, on three storage nodes.
#
#   faces.sh FACES [THIRD_NODE]
#
# FACES is a folder with s1/1.pgm ... s40/10.pgm and a metadata.csv with the columns file, subject and shot.
# THIRD_NODE is a folder or ssh://HOST/FOLDER. Run it in an empty folder; running it again changes nothing.
set -eu
faces=$1
third=${2:-nodes/three}

pairgrid node add one nodes/one --site lab
pairgrid node add two nodes/two --site lab
pairgrid node add three "$third" --site elsewhere

pairgrid import faces "$faces/metadata.csv" --schema "$(dirname "$0")/faces.toml"
pairgrid validate faces --where "subject = 's40' AND shot = 10" --problem "marked to show how problems are left out"
pairgrid validate faces
pairgrid enroll faces

pairgrid select enrolled --from faces --where "state = 'enrolled'"
pairgrid transform enrolled --using lbp --name textures
pairgrid run textures --using euclidean --name by-texture
pairgrid quality by-texture --label subject

pairgrid audit
