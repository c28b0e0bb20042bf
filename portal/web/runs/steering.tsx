import type { JSX } from "preact";
import { call } from "../api.js";
import { useApi, useMay } from "../hooks.js";
import type { Matrix as Run } from "../matrices/standing.js";
import { Choice, Field, Form, numberOf, Tick, type Values } from "../parts/form.js";
import { TimeoutField } from "../parts/function-fields.js";
import { Badge, Table } from "../parts/layout.js";
import { formatCount, number } from "../text.js";

interface Props {
  run: Run;
  /** All that the workspace has. */
  pools: string[];
}

/** Where a run works or is to go on, and with how many workers. */
export function Steering({ run }: { run: Run }): JSX.Element {
  const { state, cells, ownCode, options } = run;
  const pools = useApi("GET /api/functions", {}, { every: false }).data?.pools;
  const maySteer = useMay(ownCode ? "admin" : "curator") && options && (state !== "complete" || cells.failed > 0);
  return (
    <>
      {run.pools && (
        <Table
          rows={run.pools}
          columns={[
            ["Pool", ({ name }) => name],
            [
              "State",
              (pool) => (
                <>
                  <Badge state={pool.state} /> {pool.reason}
                </>
              ),
            ],
            ["Wanted", ({ wanted }) => wanted ?? "automatic", "number"],
            ["Working", ({ workers }) => number(workers), "number"],
            ["Queued", ({ queued }) => number(queued), "number"],
          ]}
        />
      )}
      {pools &&
        maySteer &&
        (state === "running" ? <Scale run={run} pools={pools} /> : <Resume run={run} pools={pools} />)}
    </>
  );
}

function Scale({ run: { id, name, pool: used }, pools }: Props): JSX.Element {
  const scale = async ({ pool, workers }: Values): Promise<string> => {
    await call("POST /api/runs/:name/scale", { name, pool, workers: Number(workers), expected: { id } });
    return `${pool} is to have ${formatCount(Number(workers), "worker")}.`;
  };
  return (
    <Form submit="Scale" onSubmit={scale}>
      <Choice
        label="Pool"
        name="pool"
        options={pools}
        initial={pools.find((pool) => used?.split(",").includes(pool))}
      />
      <Field label="Workers" name="workers" type="number" placeholder="0 drains it" required />
    </Form>
  );
}

function Resume({ run: { id, name, state, cells, ownCode }, pools }: Props): JSX.Element {
  const resume = async (values: Values): Promise<void> => {
    await call("POST /api/runs/:name/resume", {
      name,
      expected: { id },
      pool: values.pool,
      workers: numberOf(values.workers),
      timeoutSeconds: numberOf(values.timeoutSeconds),
      skipChecks: "skipChecks" in values,
      retryFailed: state === "complete" || "retryFailed" in values,
    });
  };
  return (
    <Form submit={state === "complete" ? "Retry failed cells" : "Resume"} onSubmit={resume}>
      <Choice label="Pool" name="pool" options={[["", "as before"], ...pools]} />
      <Field label="Workers" name="workers" type="number" placeholder="as before" />
      {ownCode && <TimeoutField placeholder="as it began" />}
      {ownCode && <Tick label="The function is random" name="skipChecks" />}
      {state !== "complete" && cells.failed > 0 && <Tick label="Retry failed cells" name="retryFailed" />}
    </Form>
  );
}
