import * as z from "zod";
import { SCORES } from "../../common/cells.js";
import {
  CLUSTER_METHODS,
  cluster,
  describeClusterPage,
  describeMatrix,
  drawTree,
  exportAnswer,
  listAnswers,
  listItems,
  matrixAxes,
  neighbours,
  placeOfId,
  requireAnswer,
  SYMMETRISINGS,
  TREE_METHODS,
  tree,
} from "../../index.js";
import { madeAttachment } from "../download.js";
import { many, named, wholeNumber } from "../read-input.js";
import { forViewers, route } from "../route.js";

/** Each comes with a picture. */
const MOST_ITEMS = 61;

const text = z.string().min(1).optional();
const score = z.enum(SCORES).optional();
const view = {
  value: text,
  score,
  asDistance: text,
  symmetrise: z.enum(SYMMETRISINGS).optional(),
  fill: z.number().optional(),
};
const answer = named.extend({ answer: z.string() });

export const EXPLORING_ROUTES = {
  "GET /api/matrices/:name/items": forViewers(
    named.extend({
      axis: z.enum(["rows", "columns"]).default("rows"),
      place: many.pipe(z.array(wholeNumber).max(MOST_ITEMS)).optional(),
      search: text,
    }),
    ({ workspace }, input) => listItems(workspace, input),
  ),
  "GET /api/matrices/:name/neighbours": forViewers(
    named.extend({
      id: z.string(),
      column: z.stringbool().optional(),
      topK: wholeNumber.pipe(z.number().min(1).max(10_000)).default(10),
      value: text,
      score,
    }),
    async ({ workspace }, { name, topK, ...asked }) => {
      const { filter, self } = await describeMatrix(workspace, { name });
      const kept = filter?.kind === "top-k" ? Math.min(topK, filter.k) : topK;
      const notes: string[] = [];
      const found = await neighbours(workspace, {
        ...asked,
        matrix: name,
        topK: kept,
        onNote: (note) => notes.push(note),
      });
      const { rows, columns } = await matrixAxes(workspace, { name });
      const isRow = self || (!asked.column && placeOfId(rows, asked.id) >= 0);
      const [own, others] = isRow ? [rows, columns] : [columns, rows];
      const places = new Map(others.map((id, place) => [id, place]));
      return {
        axis: isRow ? ("rows" as const) : ("columns" as const),
        place: placeOfId(own, asked.id),
        neighbours: found.map(({ id, value }) => ({ id, place: places.get(id) ?? 0, value, text: String(value) })),
        notes,
      };
    },
  ),
  "GET /api/matrices/:name/answers": forViewers(named, ({ workspace }, input) => listAnswers(workspace, input)),
  "GET /api/matrices/:name/clusters/:answer": forViewers(
    answer.extend({
      cluster: z.union([z.literal("-1").transform(Number), wholeNumber]).optional(),
      offset: wholeNumber.optional(),
    }),
    ({ workspace }, input) => describeClusterPage(workspace, input),
  ),
  "GET /api/matrices/:name/trees/:answer": forViewers(answer, ({ workspace }, input) => drawTree(workspace, input)),
  "GET /api/matrices/:name/answers/:answer/download": forViewers(answer, async ({ workspace, signal }, input) => {
    const { name, kind } = await requireAnswer(workspace, input);
    return madeAttachment(workspace, `${name}.${kind === "tree" ? "nwk" : "tsv"}`, signal, (out) =>
      exportAnswer(workspace, name, { out, signal }),
    );
  }),
  "POST /api/matrices/:name/clusters": route({
    role: "curator",
    action: "cluster",
    long: true,
    input: named.extend({
      ...view,
      threshold: z.number(),
      method: z.enum(CLUSTER_METHODS).optional(),
      minSize: z.int().min(1).optional(),
    }),
    handle: ({ workspace, signal, note }, { name, ...settings }) =>
      cluster(workspace, { ...settings, matrix: name, signal, onNote: note }),
  }),
  "POST /api/matrices/:name/trees": route({
    role: "curator",
    action: "build tree",
    long: true,
    input: named.extend({ ...view, method: z.enum(TREE_METHODS).optional() }),
    handle: ({ workspace, signal, note }, { name, ...settings }) =>
      tree(workspace, { ...settings, matrix: name, signal, onNote: note }),
  }),
};
