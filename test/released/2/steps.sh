# What is in the workspace of format 2. ../make.sh runs this.
{
  echo id,site,x
  for n in {0..11}; do echo "i$n,s$((n % 3)),$n"; done
} >items.csv
for n in {0..11}; do echo "i$((n * 5 % 12)),i$n"; done >pairs.csv

cat >compare.mjs <<'END'
export async function compare([a], [b]) {
  if (process.env.HOLD && a === 7 && b === 11) await new Promise((go) => setTimeout(go, 1e6));
  return { gap: Math.abs(a - b), code: 100 * a + b };
}
END
several=(items.csv --using ./compare.mjs --values gap,code --score distance --fresh)
pairgrid run items.csv --using manhattan --pairs pairs.csv --name listed
pairgrid run "${several[@]}" --name dense
pairgrid run "${several[@]}" --within site --name grouped
pairgrid run "${several[@]}" --value code --threshold 205 --name close
pairgrid run "${several[@]}" --top-k 3 --threshold 1 --name nearest
printf '3\na\nb 1\nc 2 3\n' >triangle.phy
pairgrid import-matrix imported triangle.phy --score distance

pairgrid run items.csv --using manhattan --threshold 2 --name near
pairgrid run "${several[@]}" --pairs near --name refined
printf 'id,x\nj0,0.1\nj1,20\n' >others.csv
pairgrid run items.csv others.csv --using manhattan --dtype float64 --name across
printf '>a\nAC-GT\n>b\nACGU\n>c\nACCT\n' >gapped.fa
pairgrid run gapped.fa --using levenshtein --name revised
echo 'export const compare = ([a], [b]) => (a + b === 0 ? null : a + b === 22 ? a.none() : a + b);' >holes.mjs
pairgrid run items.csv --using ./holes.mjs --name holed || (($? == 3))
mkdir numbers
for n in {1..3}; do echo "$n" >"numbers/i$n"; done
echo 'a=$(cat "$1") b=$(cat "$2"); echo "$a$b $b$a"' >both.sh
pairgrid run numbers --using 'exec:sh both.sh {a} {b}' --extract '(\d+) (\d+)' --name paired

# A matrix that grows under its name. The first generation stays, for the sake of its answers.
sed -n '1p;6,$p' items.csv >growing.csv
pairgrid run growing.csv --using euclidean --name grown
pairgrid cluster grown --threshold 1 --method greedy --name kinds --representatives chosen
pairgrid tree grown --method upgma --name family
cp items.csv growing.csv
pairgrid run growing.csv --using euclidean --name grown --replace
pairgrid fuse grown dense --normalise none --name fused
pairgrid quality grown --label site --out report

# stop NAME OPTIONS...: leaves a run interrupted, with some of its cells.
stop() {
  HOLD=1 "${program[@]}" run "${several[@]}" --name "${1%@*}" "${@:2}" &
  until pairgrid status "$1" 2>/dev/null | grep -E ' [1-9][0-9]* values?, ' >/dev/null; do sleep 1; done
  kill -TERM $!
  wait $! || (($? == 130))
}
printf '[pools.second]\nadapter = "local"\n' >pairgrid.toml
stop stopped --pairs pairs.csv --pool local:1,second:1
pairgrid run items.csv --using manhattan --name replaced
stop replaced@2 --replace

mkdir notes
echo file,subject >notes.csv
for n in {0..3}; do
  echo "$n" >"notes/$n.txt"
  echo "notes/$n.txt,s$((n / 2))" >>notes.csv
done
pairgrid node add shelf /mnt/lab/shelf
pairgrid import notes notes.csv --restricted
echo 'FACTOR = 2' >factor.py
printf 'from factor import FACTOR\ndef transform(path):\n    return [FACTOR * int(open(path).read())]\n' >double.py
PYTHONPATH=$PWD PYTHONDONTWRITEBYTECODE=1 pairgrid transform notes --using ./double.py:transform --name doubled
pairgrid run doubled --using manhattan --name private
pairgrid telemetry push room degrees=21.5 --time 2024-01-10T12:00:00Z
pairgrid telemetry compact --before 2024-06-01

# What only the portal writes: a claim, and a long action with its outcome.
pairgrid token add mia --role curator --json >token.json
"${program[@]}" serve --port 0 >portal.txt &
until grep -qs http portal.txt; do sleep 1; done
node --input-type=module - "$(grep -om1 'http://[^/]*' portal.txt)" <<'END'
import { readFileSync } from "node:fs";
const headers = { Authorization: `Bearer ${JSON.parse(readFileSync("token.json")).token}` };
for (const [path, body] of [["collections/notes/claim", { bench: "tab" }], ["storage/audit", {}]]) {
  const answer = await fetch(`${process.argv[2]}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  if (!answer.ok) throw new Error(await answer.text());
}
END
kill -TERM $!
wait $! || (($? == 130))

pairgrid bundle listed --out listed.bundle.json
pairgrid bundle chosen --out chosen.bundle.json
pairgrid catalog backup catalog.jsonl.gz

# With these gone, only the stored copies are left to resume from.
rm -r pairs.csv compare.mjs holes.mjs both.sh triangle.phy notes notes.csv portal.txt
