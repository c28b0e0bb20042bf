// For each page with examples: the testbeds that it needs, the files that it supposes, and what must come of it.
// `before` may return the page's hosts, ports and absolute paths with what stands in for each.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { parse, stringify } from "smol-toml";
import { expect, onTestFinished } from "vitest";
import { packagePath } from "../../common/paths.js";
import { dataPath, expectedOf } from "../support/data.js";
import { fingerprintsOf, isWithin } from "../support/fingerprints.js";
import { npyOf } from "../support/matrices.js";
import { helix } from "../support/structures.js";
import { textOf } from "./manual.js";

const sequence = (count) => Array.from({ length: count }, (_, index) => index + 1);
const lines = (text) => text.trim().split("\n");
const valueOf = async (desk, ...cell) => Number((await desk.pairgrid(["cell", ...cell])).stdout);
const onlyRun = async (desk) => (await desk.json(["status"]))[0].name;
const sexOf = (subject) => (subject % 2 === 0 ? "f" : "m");

const putDigits = (desk) => desk.copy(packagePath("examples", "digits", "digits.csv"), "digits.csv");
/** SciPy's distance between the first two digits. */
const DIGITS_CELL = 59.556696;

/** Copies these subjects' faces to `faces/`, and returns the table that lists them. */
function putFaces(desk, subjects) {
  for (const subject of subjects) desk.copy(dataPath("orl-faces", `s${subject}`), `faces/s${subject}`);
  const row = (subject, shot) =>
    [`s${subject}/${shot}.pgm`, `s${subject}`, shot, shot <= 5 ? "front" : "side", sexOf(subject)].join(",");
  const rows = subjects.flatMap((subject) => sequence(10).map((shot) => row(subject, shot)));
  return ["file,subject,shot,pose,sex", ...rows, ""].join("\n");
}

async function expectFaceDistance(desk, matrix) {
  const [{ a, b, value }] = expectedOf("orl-faces").euclidean.cells;
  expect(await valueOf(desk, matrix, a, b)).toBeCloseTo(value, 2);
}

async function importFaces(desk) {
  desk.write("faces/table.csv", putFaces(desk, [1, 2]));
  await desk.json(["import", "faces", "faces/table.csv"]);
}

function putGenomes(desk) {
  for (const name of ["AB560489.1.fa", "KF356249.1.fa", "KU501215.fa"])
    desk.copy(dataPath("genomes", "fasta", name), `genomes/${name}`);
}

/** Three of Zika, two of one shark, a sheep and a cow. */
const COMPLETENESS = {
  "KU501215.fa": 91,
  "KX156774.fa.gz": 99.5,
  "KX447509.fa": 97,
  "KM434158.1.fa": 90,
  "NC_025520.1.fa.gz": 98,
  "AF010406.1.fa": 95,
  "V00654.1.fa": 96,
};
/** scikit-learn's figures for the trials below: the AUC, then the EER and the minDCF at a prior of 0.05. */
const TRIALS_AUC = 0.9627;
const TRIALS_RATES = [0.1, 0.19];

/** Digits stand in for the embeddings of voices. Each of the first 100 is tried against the next of its kind, and of another. */
function putTrials(desk) {
  const table = lines(readFileSync(packagePath("examples", "digits", "digits.csv"), "utf8"));
  const digits = table.slice(1, 151).map((line) => line.split(","));
  const nameOf = ([id, label]) => `id${label}/clip/${id}`;
  for (const digit of digits)
    desk.write(`embeddings/${nameOf(digit)}.npy`, npyOf(Float32Array.from(digit.slice(2), Number), [64]));
  const trials = digits.slice(0, 100).flatMap((digit, at) =>
    [1, 0].map((truth) => {
      const other = digits.find(([, label], place) => place > at && Number(label === digit[1]) === truth);
      return `${truth} ${nameOf(digit)}.wav ${nameOf(other)}.wav\n`;
    }),
  );
  desk.write("trials.txt", trials.join(""));
}

/** The reader's own python3 has NumPy and RDKit. */
const WITH_PACKAGES = `:compare --python ${process.env.PAIRGRID_TEST_PYTHON ?? "python3"}`;
const SIZE_GAP = "import os\ndef compare(a, b):\n    return os.path.getsize(a) - os.path.getsize(b)\n";

/** The page's pool is the testbed's Slurm. */
function putCampus(desk) {
  const { pools } = parse(readFileSync(process.env.PAIRGRID_CONFIG, "utf8"));
  desk.write("pairgrid.toml", stringify({ pools: { campus: pools["slurm"] } }));
  desk.write("match.py", SIZE_GAP);
}

export const SCENES = {
  "README.md": {
    testbeds: ["slurm"],
    before(desk) {
      putFaces(desk, [1, 2]);
      putGenomes(desk);
      putCampus(desk);
      desk.copy(dataPath("molecules", "nci-maccs166.fps"), "library.fps");
    },
    async after(desk) {
      expect(lines(desk.read("faces.npy.rows.txt"))).toHaveLength(20);
      expect(lines(desk.read("similar.tsv"))).toHaveLength(
        1 + expectedOf("molecules")["nci-maccs166.fps"].pairs_ge_0_7,
      );
      expect(await desk.ended("genomes")).toMatchObject({ state: "complete", pool: "campus", cells: { value: 9 } });
    },
  },

  "docs/tutorial.md": {
    before(desk) {
      putDigits(desk);
      return { ":compare": WITH_PACKAGES };
    },
    after(desk, printed) {
      expect(printed).toContain("59.55669");
      expect(readdirSync(desk.folder)).toEqual(
        expect.arrayContaining(["digits.npy", "neighbours.tsv", "close.tsv", "report"]),
      );
    },
  },

  "docs/built-ins.md": {
    before: putGenomes,
    after(desk, printed) {
      expect(printed).toContain("smith-waterman");
      expect(lines(desk.read("genomes.csv"))[1]).toMatch(/^AB560489\.1\.fa,0,/);
    },
  },

  "docs/runs.md": {
    before(desk) {
      desk.write("match.py", SIZE_GAP);
      desk.write("texts/a.txt", "one");
      desk.write("texts/b.txt", "three");
    },
    after(desk, printed) {
      expect(printed).toContain("core-hours");
      expect(lines(desk.read("texts.csv"))).toEqual(["id,a.txt,b.txt", "a.txt,0,-2", "b.txt,2,0"]);
    },
  },

  "docs/answers.md": {
    before(desk) {
      putDigits(desk);
      putGenomes(desk);
    },
    async after(desk, printed) {
      // By SciPy's cdist, and scikit-learn's DBSCAN and adjusted_rand_score.
      expect(printed).toMatch(/^id +value\nd0877 +10\.9544/m);
      expect(printed).toContain("1,797 items in 25 clusters");
      expect(printed).toContain("adjusted Rand index against label: 0.4664");
      expect(lines(desk.read("clusters.tsv"))).toHaveLength(1 + 1797);

      const lengths = Object.fromEntries(
        Array.from(desk.read("tree.nwk").matchAll(/([\w.]+):([\d.]+)/g), ([, id, length]) => [id, Number(length)]),
      );
      const [a, b] = ["AB560489.1.fa", "KF356249.1.fa"];
      expect(lengths[a] + lengths[b]).toBeCloseTo(await valueOf(desk, "genomes", a, b), 6);
      expect(desk.read("figure.svg")).toContain(`>${a}</text>`);
      expect(desk.read("figure.png").slice(1, 4)).toBe("PNG");
    },
  },

  "docs/workflows.md": {
    before: putDigits,
    async after(desk, printed) {
      expect(printed).toMatch(/^near +complete +100%/m);
      expect(lines(desk.read("near.tsv"))).toHaveLength(1 + 5 * 1797);
      await desk.shell("until [ -s told.txt ]; do sleep 0.1; done");
      expect(desk.read("told.txt")).toBe("near is complete\n");
    },
  },

  "docs/inputs.md": {
    before: putDigits,
    async after(desk) {
      const [, a, b] = lines(desk.read("digits.csv")).map((line) => line.split(",").slice(2).map(Number));
      const gaps = a.map((value, place) => value - b[place]).filter((_, place) => place <= 31 || place === 40);
      expect(await valueOf(desk, await onlyRun(desk), "d0000", "d0001")).toBeCloseTo(Math.hypot(...gaps), 4);
    },
  },

  "docs/exports.md": {
    before: putDigits,
    async after(desk) {
      expect(lines(desk.read("nearest.tsv"))).toHaveLength(1 + 10 * 1797);
      desk.write("load.py", `${desk.block("python")}print(matrix[0, 1], len(rows), len(pairs))`);
      const whole = 'DBSCAN(eps=0.05, metric="precomputed").fit_predict(distances.data.astype("f4"))';
      desk.write("graph.py", `${desk.block("python", 1)}print(labels.max() > 1, (labels == ${whole}).all())`);
      expect(await desk.shell(`"\${PAIRGRID_TEST_PYTHON:-python3}" graph.py`)).toBe("True True");
      const printed = await desk.shell(`
        for ending in npy zarr parquet; do pairgrid export digits --out m.$ending >&2; done
        pairgrid export digits --format condensed --out condensed.npy >&2
        "\${PAIRGRID_TEST_PYTHON:-python3}" load.py`);
      expect(printed.split(" ").map(Number)).toEqual([expect.closeTo(DIGITS_CELL, 4), 1797, 1797 ** 2]);
    },
  },

  "docs/own-function.md": {
    before(desk) {
      desk.write("words.py", desk.block("python"));
      desk.write("texts/a.txt", "one two three four");
      desk.write("texts/b.txt", "one two five ten");
      for (const residues of [40, 55]) desk.write(`structures/${residues}.pdb`, helix(residues, residues / 9000));
      putGenomes(desk);
    },
    async after(desk) {
      expect(lines(desk.read("words.csv"))).toEqual(["id,a.txt,b.txt", "a.txt,0,4", "b.txt,4,0"]);
      const runs = await desk.json(["status"]);
      expect(runs.map(({ cells }) => cells.failed)).toEqual([0, 0, 0]);
      expect(runs.filter(({ cells }) => cells.value === 0)).toEqual([]);
      desk.write("match.ts", desk.block("ts"));
      desk.write("points.csv", "id,x,y\np,1,0\nq,4,0\n");
      await desk.json(["run", "points.csv", "--using", "./match.ts", "--param", "scale=2", "--name", "module"]);
      expect(await valueOf(desk, "module", "p", "q")).toBe(6);
      desk.write("stream.sh", desk.block("sh", -1), 0o755);
      desk.write("bytes/a.bin", "abcd");
      desk.write("bytes/b.bin", "axyd");
      await desk.json(["run", "bytes", "--using", "stream:./stream.sh", "--name", "stream"]);
      expect(await valueOf(desk, "stream", "a.bin", "b.bin")).toBe(2);
    },
  },

  "docs/pairs.md": {
    before(desk) {
      putGenomes(desk);
      desk.copy(dataPath("genomes", "fasta", "KX156774.fa.gz"), "genomes/KX156774.fa.gz");
      desk.write("candidates.csv", "query,reference\nKX156774.fa.gz,KU501215.fa\n");
      desk.write("samples.csv", "id,site,x,y\np,1,0,0\nq,2,1,1\nr,1,3,4\n");
    },
    after(desk) {
      const pairsIn = (name) => lines(desk.read(name)).map((line) => line.split(/[\t,]/).slice(0, 2).join(" "));
      expect(lines(desk.read("ani.tsv"))[0]).toBe("row\tcolumn\tani\tmapped\ttotal");
      expect(pairsIn("ani.tsv")).toHaveLength(1 + 4);
      expect(pairsIn("same-species.tsv").slice(1)).toEqual([
        "KU501215.fa KX156774.fa.gz",
        "KX156774.fa.gz KU501215.fa",
      ]);
      expect(pairsIn("candidates-mash.csv").slice(1)).toEqual(["KX156774.fa.gz KU501215.fa"]);
      expect(lines(desk.read("by-site.csv")).slice(1)).toEqual(["p,p,0", "p,r,5", "q,q,0", "r,p,5", "r,r,0"]);
    },
  },

  "docs/recipes.md": {
    before(desk) {
      desk.copy(dataPath("molecules", "nci-maccs166.fps"), "library.fps");
      for (const name of Object.keys(COMPLETENESS)) desk.copy(dataPath("genomes", "fasta", name), `genomes/${name}`);
      const rows = Object.entries(COMPLETENESS).map((row) => row.join("\t"));
      desk.write("quality.tsv", ["file\tcompleteness", ...rows, ""].join("\n"));
      desk.write("sim.py", desk.block("python"));
      desk.write("library.smi", "CCO ethanol\nc1ccccc1 benzene\nOCC alcohol\n");
      desk.write("feature-table.tsv", "taxon\tgut\tskin\nt1\t6\t2\nt2\t0\t4\nt3\t2\t2\n");
      putTrials(desk);
      return { ":compare": WITH_PACKAGES };
    },
    async after(desk) {
      const [all, kept] = ["library.fps", "deduplicated.fps"].map((name) => lines(desk.read(name)));
      const chosen = new Set(lines(desk.read("clusters.tsv")).map((line) => line.split("\t")[2]));
      expect(kept).toEqual(all.filter((line) => line.startsWith("#") || chosen.has(line.split("\t")[1])));
      const [members, keptLines] = [fingerprintsOf(kept), new Set(kept)];
      const closeTo = (one) => members.filter((other) => isWithin(one, other, 0.9)).length;
      expect(new Set(members.map(closeTo))).toEqual(new Set([1]));
      const dropped = fingerprintsOf(all.filter((line) => !keptLines.has(line)));
      expect(dropped.length).toBeGreaterThan(500);
      expect(dropped.map(closeTo)).not.toContain(0);

      const best = ["AF010406.1.fa", "KX156774.fa.gz", "NC_025520.1.fa.gz", "V00654.1.fa"];
      expect(readdirSync(desk.path("dereplicated")).sort()).toEqual(best);
      expect(await desk.json(["status", "between"])).toMatchObject({ rows: 4, state: "complete" });
      const reference = expectedOf("genomes").cells.find(({ a }) => a === "fasta/AF010406.1.fa").value;
      expect(await valueOf(desk, "between", "AF010406.1.fa", "V00654.1.fa")).toBeCloseTo(reference, 6);
      // The one inner branch parts the sheep and the cow from the virus and the shark.
      const newick = desk.read("species.nwk");
      const [sisters] = /\([^()]*\)/.exec(newick);
      expect([
        ["AF010406.1.fa", "V00654.1.fa"],
        ["KX156774.fa.gz", "NC_025520.1.fa.gz"],
      ]).toContainEqual(best.filter((name) => sisters.includes(name)));
      const stored = (await desk.json(["list"])).find(({ kind }) => kind === "tree");
      await desk.json(["export", stored.name, "--out", "again.nwk"]);
      expect(desk.read("again.nwk")).toBe(newick);

      expect(lines(desk.read("deduplicated.smi"))).toEqual(["c1ccccc1 benzene", "OCC alcohol"]);
      expect(lines(desk.read("samples.lsmat")).at(-1)).toBe("skin\t0.5\t0");

      const [voices] = JSON.parse(desk.read("voices-report/quality.json"));
      expect(voices).toMatchObject({ genuine: 100, impostor: 100, auc: expect.closeTo(TRIALS_AUC, 6) });
      expect([voices.eer, voices.minDcf]).toEqual(TRIALS_RATES.map((rate) => expect.closeTo(rate, 6)));
    },
  },

  "docs/from-cctools.md": {
    before(desk) {
      desk.write("a", "1");
      desk.write("b", "4");
      desk.write("set.list", "a\nb\n");
      desk.write("compare.exe", '#!/bin/sh\necho $(($(cat "$1") - $(cat "$2")))\n', 0o755);
    },
    after: (desk) =>
      expect(lines(desk.read("result.tsv")).slice(1)).toEqual(["a\ta\t0", "a\tb\t-3", "b\ta\t3", "b\tb\t0"]),
  },

  "docs/clusters.md": {
    testbeds: ["slurm"],
    before(desk) {
      putFaces(desk, [1, 2]);
      putCampus(desk);
    },
    async after(desk) {
      for (const name of ["faces", "matches"])
        expect(await desk.ended(name)).toMatchObject({ state: "complete", pool: "campus", cells: { value: 400 } });
      await expectFaceDistance(desk, "faces");
    },
  },

  "docs/pools.md": {
    before(desk) {
      putFaces(desk, [1]);
      const manual = 'listen = "127.0.0.1"\ncores = 1\nnode = false\nsetup = "export BY_HAND=1"';
      desk.write("pairgrid.toml", `[pools.campus]\nadapter = "local"\ncores = 1\n[pools.manual]\n${manual}\n`);
      // The run lasts until the pilot that is started by hand has joined it.
      desk.write(
        "match.py",
        `import os, time
JOINED = ${JSON.stringify(desk.path("joined"))}
if os.environ.get("BY_HAND"):
    os.makedirs(JOINED, exist_ok=True)
def compare(a, b):
    while not os.path.isdir(JOINED):
        time.sleep(0.1)
    return 1.0
`,
      );
    },
    async after(desk) {
      const ending = { state: "complete", pool: "campus,local,manual", cells: { value: 100 } };
      expect(await desk.ended("matches")).toMatchObject(ending);
    },
  },

  "docs/admin.md": {
    testbeds: ["slurm"],
    before: putCampus,
    after: (_, printed) => expect(printed).toMatch(/sbatch .*All is well.*sbatch .*All is well/s),
  },

  "docs/repository.md": {
    testbeds: ["postgres"],
    env: () => ({ PAIRGRID_DATABASE_URL: process.env.PAIRGRID_DATABASE_URL }),
    async before(desk) {
      const withoutSex = (table) => table.replace(/,\w+$/gm, "");
      desk.write("faces/faces.csv", withoutSex(putFaces(desk, [1, 2])));
      desk.write("faces/more-faces.csv", withoutSex(putFaces(desk, [3])));
      desk.write("subjects.csv", "subject,sex,born\ns1,m,1985-02-03\ns2,f,1993-04-05\n");
      await desk.shell("mv faces/* . && rmdir faces");
    },
    async after(desk) {
      expect((await desk.json(["status", "by-texture"])).cells.value).toBe(100);
      expect(readdirSync(desk.path("folder", "s2"))).toEqual(["01.pgm", "02.pgm", "03.pgm"]);
      expect(lines(desk.read("women.csv"))).toHaveLength(11);
    },
  },

  "docs/storage.md": {
    testbeds: ["ssh"],
    async before(desk) {
      desk.write("pairgrid.toml", desk.block("toml"));
      await importFaces(desk);
      for (const ending of ["eeg", "vhdr", "vmrk"]) desk.write(`drop/first.${ending}`, ending);
      await desk.shell("touch -d '1 minute ago' drop/*");
      return {
        "/mnt/disk1": desk.path("disk1"),
        "me@annex.example.edu/data": `annex${desk.path("annex")}`,
        // It watches until Ctrl-C.
        "pairgrid ingest /data/drop": `interrupted() {
          "$@" & while test -e drop/first.eeg && kill -0 $!; do sleep 1; done
          kill -TERM $!; wait $! || test $? = 130
        }
        interrupted pairgrid ingest drop`,
      };
    },
    async after(desk) {
      const replicas = (node) => desk.shell(`find ${node} -path '*/objects/*' -type f | wc -l`);
      expect(await Promise.all(["annex", "disk1"].map(replicas))).toEqual(["23", "0"]);
      expect(readdirSync(desk.path("drop"))).toEqual([]);
    },
  },

  "docs/workspace.md": {
    testbeds: ["postgres"],
    async before(desk) {
      await importFaces(desk);
      await desk.shell('psql -c "CREATE ROLE mia LOGIN; CREATE ROLE cora LOGIN"');
      return { "postgres://me@db.example.edu/lab": process.env.PAIRGRID_DATABASE_URL };
    },
    async after(desk, printed) {
      expect(await desk.shell("psql -Atc 'SELECT name FROM collections'")).toBe("faces");
      expect(printed).toMatch(/cora\s+curator/);
    },
  },

  "docs/quality.md": {
    async before(desk) {
      desk.write("faces/table.csv", putFaces(desk, sequence(40)));
      for (const using of ["euclidean", "manhattan", "correlation"])
        await desk.json(["run", "faces/table.csv", "--using", using, "--name", using]);
      const scores = {
        "true.txt": "pyeer/non_hist/exp1_true.txt",
        "false.txt": "pyeer/non_hist/exp1_false.txt",
        "dev.txt": "bob/dev-1.txt",
        "scores.txt": "pyeer/cmc/exp1_scores.txt",
        "true-pairs.txt": "pyeer/cmc/exp1_tp.txt",
      };
      for (const [name, source] of Object.entries(scores)) desk.copy(dataPath("scores", source), name);
    },
    async after(desk) {
      expect(JSON.parse(desk.read("figures/quality.json"))[0].auc).toBeCloseTo(
        expectedOf("orl-faces").euclidean.auc,
        6,
      );
      expect((await desk.json(["status", "fused"])).cells.value).toBe(400 ** 2);
    },
  },

  "docs/provenance.md": {
    async before(desk) {
      putFaces(desk, [1, 2]);
      desk.write("raw/a.txt", "abcd");
      desk.write("crop.py", "import shutil, sys\nshutil.copytree(*sys.argv[1:])\n");
      await desk.shell(`
        mv faces photos
        pairgrid run photos --using euclidean --name faces
        pairgrid quality faces --label folder --out figures
        sed s/FMR/FAR/ figures/det.svg > figure-2.svg`);
      return { "~/faces": "photos" };
    },
    async after(desk, printed) {
      expect(printed).toContain("identical");
      await expectFaceDistance(desk, "faces.again");
      expect(await desk.shell("pairgrid lineage crops")).toContain("crop.py");
      for (const file of ["figure-2.svg", "faces.csv"])
        expect(await desk.shell(`pairgrid lineage ${file}`)).toContain("photos");
    },
  },

  "docs/telemetry.md": {
    async before(desk) {
      desk.write("pairgrid.toml", desk.block("toml"));
      putFaces(desk, [1]);
      await desk.json(["run", "faces", "--using", "euclidean", "--name", "faces"]);
    },
    async after(desk) {
      expect(desk.read("faces.csv")).toContain("progress");
      const metrics = textOf("docs/telemetry.md").match(/(?<=^ {4})pairgrid_.*/gm);
      expect(lines(await desk.shell("pairgrid telemetry metrics"))).toEqual(expect.arrayContaining(metrics));
      desk.write("update.json", desk.block("jsonl"));
      desk.write("publish.mjs", desk.block("js"));
      expect(await desk.shell("pairgrid telemetry push --file update.json; node publish.mjs")).toContain(
        "site/scanner",
      );
      expect(await desk.shell("pairgrid telemetry query site/queue pending")).toContain("412");
    },
  },

  "docs/portal.md": {
    after: async (desk, printed) => {
      expect(printed).toMatch(/mia\s+validator/);
      expect(await desk.json(["token", "list"])).toEqual([]);
    },
  },

  "docs/api.md": {
    async before(desk) {
      await importFaces(desk);
      const portal = desk.pairgrid(["serve", "--port", "0"]);
      onTestFinished(async () => {
        portal.kill();
        await portal;
      });
      const [url] = await once(portal.stdout, "data");
      return { "127.0.0.1:7247": new URL(String(url)).host };
    },
    after: (_, printed) => expect(printed).toMatch(/^\[\]\{.*"total":10/s),
  },
};
