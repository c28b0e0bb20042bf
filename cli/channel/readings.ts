import type { Command } from "commander";
import { bytesOf, type Values } from "../../common/cells.js";
import { stopIfAborted } from "../../common/errors.js";
import {
  formatNewick,
  heatMap,
  listBuiltins,
  listedName,
  type Matrix,
  openMatrix,
  plotHeatMap,
  readClusters,
  readTree,
  someCells,
} from "../../index.js";
import type { Context } from "../command.js";
import type { Replies } from "./replies.js";

const BAND_BYTES = 96 << 20;
const HEAT_MAP_SIDE = 256;

interface Asking extends Context {
  replies: Replies;
  createProgram(this: void): Command;
}

interface Named {
  name: string;
}

/** Places from `start` up to `stop`, or a list of them. */
type Places = { start: number; stop: number } | number[];

/** What a client needs that no command prints. */
export const READINGS = {
  home: ({ workspace }: Asking) => workspace.home,

  /** Makes the workspace too, since the client is about to put inputs there. */
  async setting({ workspace, createProgram }: Asking) {
    await workspace.catalog();
    const run = createProgram().commands.find((command) => command.name() === "run");
    return { home: workspace.home, builtins: listBuiltins(), flags: run?.options.map(({ long }) => long) };
  },

  listedName: ({ workspace }: Asking, { name }: Named) => listedName(workspace, name),

  form: (asking: Asking, { name }: Named) =>
    useMatrix(asking, name, ({ dtype, score, self, valueNames }) => ({ dtype, score, self, valueNames })),

  ids: (asking: Asking, { name }: Named) =>
    useMatrix(asking, name, ({ rows, columns, self }) => (self ? [rows.ids] : [rows.ids, columns.ids])),

  cells: (asking: Asking, { name, value, rows, columns }: Named & { value?: string; rows: Places; columns: Places }) =>
    useMatrix(asking, name, (matrix) =>
      sendCells(asking, value ? matrix.withValue(value) : matrix, placesOf(rows), placesOf(columns)),
    ),

  /** The values are text, since JSON has no infinities. */
  sample: async ({ workspace }: Asking, { name, withItems }: Named & { withItems: boolean }) =>
    (await someCells(workspace, name, withItems)).map(({ value, items, ...place }) => ({
      ...place,
      value: String(value),
      items: items.map((item) => ("bytes" in item ? { ...item, bytes: item.bytes.toString("base64") } : item)),
    })),

  clusters: ({ workspace }: Asking, { name }: Named) => readClusters(workspace, name),

  newick: async ({ workspace }: Asking, { name }: Named) => formatNewick(await readTree(workspace, name)),

  async heatMap(asking: Asking, { name }: Named) {
    const size = { width: HEAT_MAP_SIDE, height: HEAT_MAP_SIDE };
    const map = await heatMap(asking.workspace, { matrix: name, ...size, sample: true, signal: asking.interruption() });
    return plotHeatMap(map, name);
  },
};

async function useMatrix({ workspace }: Asking, name: string, use: (matrix: Matrix) => unknown): Promise<unknown> {
  const matrix = await openMatrix(workspace, name);
  try {
    return await use(matrix);
  } finally {
    await matrix.close();
  }
}

function placesOf(places: Places): Uint32Array {
  if (Array.isArray(places)) return Uint32Array.from(places);
  return new Uint32Array(places.stop - places.start).map((_, at) => places.start + at);
}

/** Row-major, a band at a time. One band is read while the one before it is sent. */
async function sendCells(asking: Asking, matrix: Matrix, rows: Uint32Array, columns: Uint32Array): Promise<void> {
  const fit = BAND_BYTES / (columns.length * (matrix.dtype === "float32" ? 4 : 8));
  // A power of two seldom ends within a tile.
  const height = 2 ** Math.floor(Math.log2(Math.max(1, fit)));
  const bands: { values: Values; sent: Promise<unknown> }[] = [];
  for (let first = 0; first < rows.length; first += height) {
    stopIfAborted(asking.interruption());
    const spare = bands.length === 2 ? bands.shift() : undefined;
    await spare?.sent;
    const values = await matrix.read(rows.subarray(first, first + height), columns, spare?.values);
    bands.push({ values, sent: asking.replies.send({ bytes: values.byteLength }, bytesOf(values)) });
  }
}
