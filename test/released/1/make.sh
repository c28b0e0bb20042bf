#!/bin/bash
# Makes workspace.tar.br with the built pairgrid. It works in /mnt of private namespaces, as the user and on the host
# "example", so that the workspace says nothing of the machine that made it.
set -euo pipefail
if [[ ${1:-} != inside ]]; then
  exec unshare --map-root-user --mount --uts env -i PATH="$PATH" bash "$0" inside
fi
here=$(cd "$(dirname "$0")" && pwd)
mount -t tmpfs none /mnt
mkdir -p /mnt/pairgrid /mnt/lab/notes
mount --rbind "$here/../../.." /mnt/pairgrid
echo "example:x:0:0::/mnt:/bin/sh" >/mnt/passwd
mount --bind /mnt/passwd /etc/passwd
hostname example
cd /mnt/lab
export HOME=/mnt PAIRGRID_CATALOG_LINGER=5
program=(node /mnt/pairgrid/dist/pairgrid.main.js)
pairgrid() { "${program[@]}" "$@"; }

head -n 31 /mnt/pairgrid/examples/digits/digits.csv >digits.csv
pairgrid run digits.csv --using euclidean --name dense
pairgrid run digits.csv --using manhattan --top-k 3 --name nearest
pairgrid run digits.csv --using manhattan --threshold 150 --name close

echo file,subject,taken >notes.csv
for n in {0..11}; do
  echo "$n" >"notes/$n.txt"
  echo "notes/$n.txt,s$((n / 3)),2024-01-$((n + 10))" >>notes.csv
done
pairgrid import notes notes.csv
pairgrid validate notes
pairgrid enroll notes
pairgrid select all-notes --from notes

cat >compare.mjs <<'END'
import { readFileSync } from "node:fs";
export const prepare = (path) => Number(readFileSync(path, "utf8"));
export async function compare(a, b) {
  if (process.env.HOLD && a === 11 && b === 11) await new Promise((go) => setTimeout(go, 1e6));
  if (process.env.HOLD && a === 0 && b === 1) throw "not yet";
  return a === 0 && b === 2 ? null : 100 * a + b;
}
END
HOLD=1 "${program[@]}" run all-notes --using ./compare.mjs --name stopped &
until pairgrid status stopped 2>/dev/null | grep '1 empty.*1 failed' >/dev/null; do sleep 1; done
kill -TERM $!
wait $! || (($? == 130))

pairgrid telemetry push room degrees=21.5 --time 2024-01-10T12:00:00Z
pairgrid telemetry compact --before 2024-06-01
pairgrid bundle dense --out dense.bundle.json
pairgrid catalog backup catalog.jsonl.gz
until grep -qs '"released":true' "$(ls -v .pairgrid/catalog/lock.* | tail -n 1)"; do sleep 1; done

# With these gone, only the stored copies are left to resume from.
rm -r notes notes.csv compare.mjs
tar -c --numeric-owner . | node -e '
  const { createBrotliCompress, constants } = require("node:zlib");
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9, [constants.BROTLI_PARAM_LGWIN]: 24 };
  process.stdin.pipe(createBrotliCompress({ params })).pipe(process.stdout);
' >"$here/workspace.tar.br"
