import type { JSX } from "preact";
import type { KnownWorker } from "../../../index.js";
import { useApi } from "../hooks.js";
import { Chart } from "../parts/chart.js";
import { Badge, Card, Table } from "../parts/layout.js";
import { Loaded } from "../parts/states.js";
import { formatBytes, formatCount } from "../text.js";

const MOST_DRAWN = 200;

export function Workers({ name, every }: { name: string; every: number | false }): JSX.Element {
  return (
    <Card title="Distribution tree">
      <Loaded of={useApi("GET /api/runs/:name/workers", { name }, { every })} empty="No worker has been seen.">
        {(workers) => (
          <>
            <Tree workers={workers} />
            <details>
              <summary>{formatCount(workers.length, "worker")}</summary>
              <Table
                rows={workers}
                columns={[
                  ["Worker", ({ id }) => id],
                  ["Host", ({ host }) => host],
                  ["State", ({ state }) => <Badge state={state} />],
                  [
                    "Input from",
                    ({ received }) =>
                      sourcesOf(received)
                        .map(([from, bytes]) => `${from} ${formatBytes(bytes)}`)
                        .join(", "),
                  ],
                ]}
              />
            </details>
          </>
        )}
      </Loaded>
    </Card>
  );
}

function sourcesOf(received: Record<string, number>): [string, number][] {
  return Object.entries(received).sort(([, a], [, b]) => b - a);
}

/** Each worker hangs from whichever sent it most. Two that fed each other would make a ring, which is cut. */
function branches(workers: KnownWorker[]): Map<string, string> {
  const byId = new Map(workers.map((worker) => [worker.id, worker]));
  const paths = new Map<string, string>();
  const pathOf = (id: string, below: string[]): string => {
    const worker = byId.get(id);
    if (!worker || below.includes(id)) return "master";
    const path = paths.get(id) ?? `${pathOf(sourcesOf(worker.received)[0]?.[0], [...below, id])}/${id}`;
    paths.set(id, path);
    return path;
  };
  for (const { id } of workers.slice(0, MOST_DRAWN)) pathOf(id, []);
  return paths;
}

function Tree({ workers }: { workers: KnownWorker[] }): JSX.Element {
  const paths = branches(workers);
  const drawn = workers.filter(({ id }) => paths.has(id));
  const feeders = new Set([...paths.values()].map((path) => path.split("/").at(-2)));
  const leaves = drawn.filter(({ id }) => !feeders.has(id)).length;
  return (
    <>
      <Chart
        label="Who sent the input to whom"
        data={workers}
        draw={(Plot) => ({
          axis: null,
          height: 40 + 22 * leaves,
          margin: 20,
          marginLeft: 60,
          marginRight: 200,
          marks: [
            Plot.tree([undefined, ...drawn], {
              path: (worker?: KnownWorker) => paths.get(worker?.id ?? "") ?? "master",
              text: (worker?: KnownWorker) =>
                worker ? `${worker.host.split(".")[0]}${worker.state === "evicted" ? " (evicted)" : ""}` : "master",
              textStroke: "none",
              dot: true,
            }),
          ],
        })}
      />
      <small>
        Each worker hangs from the one that sent it most of its input.
        {workers.length > drawn.length && ` The first ${drawn.length} are drawn.`}
      </small>
    </>
  );
}
