import { expect, test } from "vitest";
import { Ledger } from "../../master/core/ledger/ledger.js";

function ledgerOf(rows, columns, cells) {
  const ledger = new Ledger(
    { shape: "full", rowStarts: [0, rows], columnStarts: [0, columns], maxSide: 1024 },
    { cells, secondsPerPair: 0.01 },
  );
  ledger.handle({ type: "cells-added", rectangles: [{ row: 0, column: 0, rows, columns }] }, 0);
  const join = (worker, host = worker) => ledger.handle({ type: "worker-joined", worker, host, cores: 1 }, 0);
  const answer = ({ worker, lease, rectangle }, more = {}) =>
    ledger.handle(
      {
        type: "tile-answered",
        worker,
        lease,
        done: rectangle.rows * rectangle.columns,
        seconds: 0.1,
        allFailed: false,
        ...more,
      },
      1,
    );
  return { ledger, join, answer };
}

const types = (commands) => commands.map(({ type }) => type);

test("a probe does not wait for the backlog to run out", () => {
  const { ledger, join, answer } = ledgerOf(100, 100, 10);
  const [first] = join("w");
  ledger.handle({ type: "probe-added", probe: 7, rectangle: { row: 50, column: 50, rows: 1, columns: 1 } }, 0);
  expect(answer(first).at(-1)).toMatchObject({ type: "grant", probe: 7 });
});

test("a straggler's tile is duplicated at the end, the first answer wins, and the second is ignored", () => {
  const { ledger, join, answer } = ledgerOf(2, 2, 4);
  const [slow] = join("slow");
  expect(join("idle")).toEqual([]);
  expect(ledger.handle({ type: "time-passed" }, 1)).toEqual([]);
  const [copy] = ledger.handle({ type: "time-passed" }, 60);
  expect(copy).toMatchObject({ type: "grant", worker: "idle", rectangle: slow.rectangle });
  expect(types(answer(copy))).toEqual(["revoke", "commit"]);
  expect(answer(slow)).toEqual([]);
  expect(ledger.openPairs).toBe(0);
});

test("a partial answer commits its cells, and the rest is leased again", () => {
  const { ledger, join, answer } = ledgerOf(2, 2, 4);
  const [commit, next] = answer(join("a")[0], { done: 3 });
  expect(commit.area).toEqual({ row: 0, column: 0, rows: 2, columns: 2, done: 3 });
  expect(next.rectangle).toEqual({ row: 1, column: 1, rows: 1, columns: 1 });
  expect(ledger.openPairs).toBe(1);
});

test("a host on which everything fails is avoided, and its failures are not kept", () => {
  const { join, answer } = ledgerOf(2, 2, 4);
  const [first] = join("broken");
  join("sound");
  const [second] = answer(first, { allFailed: true });
  expect(second).toMatchObject({ type: "grant", worker: "sound", rectangle: first.rectangle });
  expect(answer(second)).toMatchObject([{ type: "avoid", host: "broken" }, { type: "commit" }]);
});

test("cells that fail on two hosts are kept as failed, and neither host is blamed", () => {
  const { join, answer } = ledgerOf(2, 2, 4);
  const [first] = join("a");
  join("b");
  expect(types(answer(answer(first, { allFailed: true })[0], { allFailed: true }))).toEqual(["commit"]);
});

test("nothing is leased while the store is behind", () => {
  const { ledger, join } = ledgerOf(2, 2, 4);
  ledger.handle({ type: "throttled", on: true }, 0);
  expect(join("a")).toEqual([]);
  expect(types(ledger.handle({ type: "throttled", on: false }, 0))).toEqual(["grant"]);
});

test("a lease is taken back only by heartbeats that were sent after it should have arrived", () => {
  const { ledger, join } = ledgerOf(2, 2, 4);
  const [{ lease, rectangle }] = join("a");
  const hear = (lastLease) => ledger.handle({ type: "worker-heard", worker: "a", leases: [], lastLease }, 1);
  for (let stale = 0; stale < 10; stale++) expect(hear(lease - 1)).toEqual([]);
  expect([hear(lease), hear(lease), hear(lease)]).toMatchObject([[], [], [{ type: "grant", rectangle }]]);
});

test("once a built-in has handed in part of a tile, no later tile is larger than that part", () => {
  const side = 16_384;
  const ledger = new Ledger(
    { shape: "full", rowStarts: [0, side], columnStarts: [0, side], maxSide: side },
    { secondsPerPair: 1e-9, staysCut: true },
  );
  ledger.handle({ type: "cells-added", rectangles: [{ row: 0, column: 0, rows: side, columns: side }] }, 0);
  const [first, ...waiting] = ledger.handle({ type: "worker-joined", worker: "w", host: "w", cores: 1 }, 0);
  const cellsOf = ({ rectangle }) => rectangle.rows * rectangle.columns;
  const answer = ({ lease }, done) =>
    ledger
      .handle({ type: "tile-answered", worker: "w", lease, done, seconds: 0.001, allFailed: false }, 1)
      .filter(({ type }) => type === "grant");
  const part = cellsOf(first) / 8;
  const later = answer(first, part);
  for (const grant of waiting) later.push(...answer(grant, cellsOf(grant)));
  for (const grant of later) later.push(...answer(grant, cellsOf(grant)));
  expect(Math.max(...later.map(cellsOf))).toBe(part);
  expect(ledger.openPairs).toBe(0);
});
