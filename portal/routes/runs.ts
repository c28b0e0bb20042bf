import { existsSync } from "node:fs";
import * as z from "zod";
import { SCORES } from "../../common/cells.js";
import { MOST_WORKER_CORES, MOST_WORKERS } from "../../common/limits.js";
import { verdictOfRun } from "../../common/outcome.js";
import {
  cancel,
  describeMatrix,
  isSetOrCollection,
  listBuiltins,
  listMatrices,
  logs,
  type RunStatus,
  resume,
  run,
  runWorkers,
  type Sequel,
  Stale,
  scale,
  type Workspace,
} from "../../index.js";
import { named, namedAsSeen, nothing } from "../read-input.js";
import { requireRole } from "../refusal.js";
import { forViewers, route } from "../route.js";

const LOG_CHARACTERS = 100_000;
const text = z.string().min(1).optional();
const count = z.int().min(1);
export const placement = {
  pool: text,
  workers: count.max(MOST_WORKERS).optional(),
  cores: count.max(MOST_WORKER_CORES).optional(),
};
export const timeoutSeconds = z.number().positive().optional();

const runRequest = z.strictObject({
  ...placement,
  a: z.string().min(1),
  b: text,
  using: z.string().min(1),
  params: z.record(z.string(), z.string()).optional(),
  name: text,
  id: text,
  label: text,
  timeoutSeconds,
  topK: count.optional(),
  threshold: z.number().optional(),
  symmetric: z.boolean().optional(),
  score: z.enum(SCORES).optional(),
});

/** A run that is left in the background is judged when it ends. */
function judge(status: RunStatus): Sequel {
  return verdictOfRun(status) ?? { run: status };
}

async function requireSeen(workspace: Workspace, name: string, expected?: { id: string }): Promise<void> {
  if (expected && (await describeMatrix(workspace, { name })).id !== expected.id)
    throw new Stale(`${name} has been replaced by another run of that name`);
}

export const RUN_ROUTES = {
  "GET /api/runs": forViewers(nothing, ({ workspace }) => listMatrices(workspace)),
  "GET /api/runs/:name": forViewers(named, ({ workspace }, input) => describeMatrix(workspace, input)),
  "GET /api/runs/:name/workers": forViewers(named, ({ workspace }, input) => runWorkers(workspace, input)),
  "GET /api/runs/:name/log": forViewers(named, async ({ workspace }, { name }) => {
    const all = await logs(workspace, name);
    return { text: all.slice(-LOG_CHARACTERS), truncated: all.length > LOG_CHARACTERS };
  }),
  "POST /api/runs": route({
    role: "curator",
    action: "start run",
    long: true,
    input: runRequest,
    async handle({ workspace, holder, signal, note }, input) {
      if (!listBuiltins().some(({ name }) => name === input.using)) requireRole(holder, "admin", "running code");
      for (const name of [input.a, input.b ?? input.a]) {
        // A path that exists goes before a dataset of its name.
        const isDataset = !existsSync(name) && (await isSetOrCollection(workspace, name));
        if (!isDataset) requireRole(holder, "admin", "an input that is no collection or set");
      }
      return run(workspace, { ...input, detach: true, signal, onNote: note });
    },
    judge,
  }),
  "POST /api/runs/:name/cancel": route({
    role: "curator",
    action: "cancel run",
    long: true,
    input: namedAsSeen,
    async handle({ workspace, signal, note }, { name, expected }) {
      await requireSeen(workspace, name, expected);
      return cancel(workspace, name, { signal, onNote: note });
    },
  }),
  "POST /api/runs/:name/scale": route({
    role: "curator",
    action: "scale run",
    input: namedAsSeen.extend({ pool: text, workers: z.int().min(0) }),
    async handle({ workspace, holder, signal }, { name, expected, ...options }) {
      await requireSeen(workspace, name, expected);
      if ((await describeMatrix(workspace, { name })).ownCode) requireRole(holder, "admin", "running code");
      return scale(workspace, name, { ...options, signal });
    },
  }),
  "POST /api/runs/:name/resume": route({
    role: "curator",
    action: "resume run",
    long: true,
    input: namedAsSeen.extend({
      ...placement,
      timeoutSeconds,
      skipChecks: z.boolean().optional(),
      retryFailed: z.boolean().optional(),
    }),
    async handle({ workspace, holder, signal, note }, { name, expected, ...options }) {
      await requireSeen(workspace, name, expected);
      if ((await describeMatrix(workspace, { name })).ownCode) requireRole(holder, "admin", "running code");
      return resume(workspace, name, { ...options, detach: true, signal, onNote: note });
    },
    judge,
  }),
};
