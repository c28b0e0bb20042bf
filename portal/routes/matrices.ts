import pLimit from "p-limit";
import * as z from "zod";
import { SCORES } from "../../common/cells.js";
import { inputError } from "../../common/errors.js";
import { formatCount } from "../../common/units.js";
import {
  deleteData,
  describeMatrix,
  describePair,
  EXPORT_FORMATS,
  exportMatrix,
  formatLineage,
  idLines,
  LINEAGE_FORMATS,
  type Lineage,
  lineage,
  list,
  matrixAxes,
  orderOfAnswer,
  type Workspace,
} from "../../index.js";
import { downloadName } from "../caveats.js";
import { attachment, madeAttachment } from "../download.js";
import { heatWindow } from "../heat-window.js";
import { fitsDownload, MOST_DOWNLOADED_CELLS } from "../limits.js";
import { qualityView } from "../quality-view.js";
import { many, named, namedAsSeen, nothing, wholeNumber } from "../read-input.js";
import { forViewers, route } from "../route.js";

const EXTENSIONS: Record<string, string | undefined> = {
  pairs: "pairs.tsv",
  condensed: "condensed.npy",
  tree: "txt",
  turtle: "ttl",
  "ro-crate": "json",
};

/** Each export takes disk, and a core for as long as its matrix takes to read. */
const inTurn = pLimit(2);

const span = z
  .string()
  .regex(/^\d{1,15}-\d{1,15}$/, "write it as START-END")
  .transform((text) => text.split("-").map(Number) as [number, number])
  .optional();
const graph = named.extend({ direction: z.enum(["up", "down"]).optional() });

const reading = { value: z.string().optional(), order: z.string().optional() };

/** The library also takes paths and whole collections, which are not the portal's to read or delete. */
async function requireDataset(workspace: Workspace, name: string): Promise<void> {
  if (!(await list(workspace)).some((dataset) => dataset.name === name)) {
    throw inputError(`there is no set or matrix named "${name}"`);
  }
}

async function orderOf(workspace: Workspace, name: string, answer?: string): Promise<Uint32Array | undefined> {
  return answer === undefined ? undefined : orderOfAnswer(workspace, { name, answer });
}

async function lineageOf(workspace: Workspace, { name, direction }: z.output<typeof graph>): Promise<Lineage> {
  await requireDataset(workspace, name);
  return lineage(workspace, { name, direction, quick: true });
}

export const MATRIX_ROUTES = {
  "GET /api/datasets": forViewers(nothing, ({ workspace }) => list(workspace)),
  "POST /api/datasets/:name/delete": route({
    role: "curator",
    action: "delete",
    long: true,
    input: namedAsSeen,
    async handle({ workspace, holder }, { name, expected }) {
      await requireDataset(workspace, name);
      return deleteData(workspace, { name, expectedId: expected?.id, yes: true, actor: holder.name });
    },
  }),
  "GET /api/matrices/:name/heat": forViewers(
    named.extend({
      ...reading,
      rows: span,
      columns: span,
      size: wholeNumber.pipe(z.number().min(1).max(2048)).default(640),
      exact: z.stringbool().default(false),
    }),
    ({ workspace, signal }, { size, exact, ...window }) =>
      heatWindow(workspace, { ...window, width: size, height: size, sample: !exact, signal }),
  ),
  "GET /api/matrices/:name/pair": forViewers(
    named.extend({ ...reading, row: wholeNumber, column: wholeNumber }),
    async ({ workspace }, { name, row, column, value, order }) => {
      const places = await orderOf(workspace, name, order);
      return describePair(workspace, { name, value, row: places?.[row] ?? row, column: places?.[column] ?? column });
    },
  ),
  "GET /api/matrices/:name/find": forViewers(
    named.extend({ row: z.string(), column: z.string(), order: reading.order }),
    async ({ workspace }, { name, row, column, order }) => {
      const places = await orderOf(workspace, name, order);
      const axes = await matrixAxes(workspace, { name });
      const placeOf = (ids: string[], id: string, what: string): number => {
        if (ids.includes(id)) return places?.indexOf(ids.indexOf(id)) ?? ids.indexOf(id);
        throw inputError(`${name} has no ${what} "${id}"`, `Its first is "${ids[0]}".`);
      };
      return { row: placeOf(axes.rows, row, "row"), column: placeOf(axes.columns, column, "column") };
    },
  ),
  "GET /api/matrices/:name/labels": forViewers(
    named,
    async ({ workspace }, input) => (await matrixAxes(workspace, input)).metadata,
  ),
  "GET /api/matrices/:name/ids": forViewers(
    named.extend({ axis: z.enum(["rows", "columns"]) }),
    async ({ workspace }, { name, axis }) =>
      attachment([...idLines((await matrixAxes(workspace, { name }))[axis])].join(""), `${name}.${axis}.txt`),
  ),
  "GET /api/matrices/:name/download": forViewers(
    named.extend({ format: z.enum(EXPORT_FORMATS).exclude(["zarr"]), value: reading.value }),
    async ({ workspace, signal }, { name, format, value }) => {
      const matrix = await describeMatrix(workspace, { name });
      if (!fitsDownload(matrix, format)) {
        throw inputError(
          `a download holds at most ${formatCount(MOST_DOWNLOADED_CELLS, "cell")}`,
          `Use "pairgrid export ${name} --out FILE".`,
        );
      }
      const fileName = [downloadName(matrix), value, EXTENSIONS[format] ?? format].filter(Boolean).join(".");
      return madeAttachment(workspace, fileName, signal, (out) =>
        inTurn(() => exportMatrix(workspace, name, { out, format, value, signal })),
      );
    },
  ),
  "GET /api/quality": forViewers(
    z.strictObject({
      matrix: many.pipe(z.array(z.string()).max(8)),
      label: z.string(),
      by: z.string().optional(),
      score: z.enum(SCORES).optional(),
      unlabelled: z.string().optional(),
    }),
    ({ workspace, signal }, { matrix: matrices, label, by, score, unlabelled }) =>
      qualityView(workspace, { matrices, label, by, score, unlabelled: unlabelled?.split(",") }, signal),
  ),
  "GET /api/lineage/:name": forViewers(graph, ({ workspace }, input) => lineageOf(workspace, input)),
  "GET /api/lineage/:name/download": forViewers(
    graph.extend({ format: z.enum(LINEAGE_FORMATS) }),
    async ({ workspace }, { format, ...input }) => {
      const text = await formatLineage(await lineageOf(workspace, input), format);
      return attachment(text, `${input.name}.lineage.${EXTENSIONS[format]}`);
    },
  ),
};
