import type { JSX } from "preact";
import { call, withQuery } from "../api.js";
import { useAction, useApi, useMay } from "../hooks.js";
import { Caveats, type Matrix as Run, stateOf } from "../matrices/standing.js";
import { to } from "../navigation.js";
import { Button, ButtonLink } from "../parts/buttons.js";
import { confirmed } from "../parts/confirm.js";
import { Badge, Card, Facts, Heading, Meter, Table } from "../parts/layout.js";
import { Empty, Loaded, Outcome } from "../parts/states.js";
import { TimeChart } from "../parts/time-chart.js";
import { cost, formatBytes, formatCount, formatSeconds, number, when } from "../text.js";
import { inPageWords } from "../wording.js";
import { Steering } from "./steering.js";
import { Workers } from "./workers.js";

const POOL_FIELDS = { workers: "workers", busyCores: "busy cores", evictions: "evictions", queued: "queued" };
const RATE_FIELDS = { pairsPerSecond: "pairs a second" };

export function RunPage({ name }: { name: string }): JSX.Element {
  const status = useApi("GET /api/runs/:name", { name }, { every: 700 });
  const action = useAction();
  const run = status.data;
  const [mayCancel, mayStart] = [useMay("curator"), useMay(run?.ownCode ? "admin" : "curator")];
  const cancel = async ({ id, workers, queued }: Run): Promise<void> => {
    const question = `Cancel ${name}, with ${formatCount(workers.length, "worker")} and ${number(queued)} in the queue?`;
    if (await confirmed(question, "What it has stored is kept, and it can be resumed.", "Cancel the run"))
      await call("POST /api/runs/:name/cancel", { name, expected: { id } });
  };
  return (
    <>
      <Heading title={name} up={["Runs", "/runs"]} badge={run && stateOf(run)}>
        {run?.state === "running" && mayCancel && (
          <Button
            text="Cancel"
            disabled={action.busy}
            aria-busy={action.busy}
            onClick={() => action.run(() => cancel(run))}
          />
        )}
        {run?.options && run.state !== "running" && mayStart && (
          <ButtonLink text="Change and start again" href={withQuery("/start", { like: name })} />
        )}
        {run && <ButtonLink text="Open the matrix" primary href={to("matrices", name)} />}
      </Heading>
      <Outcome of={action} />
      <Loaded of={status}>{(loaded) => <Progress run={loaded} />}</Loaded>
    </>
  );
}

function Progress({ run }: { run: Run }): JSX.Element {
  const { name, cells, transfer, state } = run;
  const isLive = state === "running";
  const live = { every: isLive && 1500, version: `${state} ${isLive || run.updatedAt}` };
  const heat = useApi("GET /api/matrices/:name/heat", { name, size: 400 }, live);
  // The archive is written in batches, so a run's last points come a little after its end.
  const isRecent = Date.now() - Date.parse(run.updatedAt) < 15_000;
  const field = Object.keys({ ...POOL_FIELDS, ...RATE_FIELDS });
  const history = useApi(
    "GET /api/telemetry/plot",
    { source: `run/${name}`, field, from: run.createdAt },
    { every: (isLive || isRecent) && 2000, version: state },
  );
  const time = (seconds: number | undefined): string | undefined =>
    seconds === undefined || seconds === null ? undefined : formatSeconds(seconds);
  return (
    <>
      {run.reason && (
        <p class="notice">
          {isLive ? "" : "It stopped: "}
          {inPageWords(run.reason)}
        </p>
      )}
      <Caveats of={run} />
      <div class="card">
        <Meter share={run.progress} label="Progress" />
        <Facts
          figures
          of={[
            ["Predicted", time(run.predictedSeconds)],
            [isLive ? "So far" : "Took", time(run.elapsedSeconds)],
            ["Left", isLive && time(run.secondsLeft)],
            ["Values", number(cells.value)],
            ["Pending", number(cells.pending)],
            ["Empty", number(cells.empty)],
            ["Failed", number(cells.failed)],
            ["Skipped", cells.skipped > 0 && number(cells.skipped)],
            ["Workers", isLive && run.workers.length],
            ["Evictions", number(run.evictions)],
            ["Cost", cost(run)],
          ]}
        />
        <Steering run={run} />
      </div>
      <div class="split">
        <div>
          <Card title="Matrix">
            <Loaded of={heat}>
              {({ image, sampled }) => (
                <>
                  <a href={to("matrices", name)}>
                    <img class="filling" src={image} alt="The matrix so far" />
                  </a>
                  <small>
                    {cells.value < cells.total && `Grey has no value${isLive ? " yet" : ""}.`}
                    {sampled && " Drawn from a sample."}
                  </small>
                </>
              )}
            </Loaded>
          </Card>
          <Card title="What it computes">
            <Facts
              of={[
                ["Function", run.function],
                ["Inputs", run.inputs.join(" × ")],
                ["Size", `${number(run.rows)} × ${number(run.columns)}`],
                ["Pairs", `${number(run.pairs.computed)} computed, ${number(run.pairs.reused)} reused`],
                ["Pool", run.pool],
                ["Kernel", run.kernel],
                ["Master", run.master && `${run.master.host}, process ${run.master.pid}`],
                [
                  "Input sent",
                  transfer &&
                    `${formatBytes(transfer.fromMaster)} by the master, ${formatBytes(transfer.fromPeers)} by workers`,
                ],
              ]}
            />
          </Card>
        </div>
        <div>
          <Card title="Workers and evictions">
            <Loaded of={history}>
              {(plot) => <TimeChart label="Workers over time" plot={plot} fields={POOL_FIELDS} stepped />}
            </Loaded>
          </Card>
          <Card title="Speed">
            <Loaded of={history}>
              {(plot) => <TimeChart label="Speed over time" plot={plot} fields={RATE_FIELDS} />}
            </Loaded>
          </Card>
          <Workers name={name} every={(isLive || isRecent) && 2000} />
        </div>
      </div>
      <Attempts run={run} />
      <Failures run={run} />
      <Log name={name} live={live} />
    </>
  );
}

function Attempts({ run: { attempts } }: { run: Run }): JSX.Element {
  const secondsOf = ({ started, ended }: Run["attempts"][number]): number =>
    Math.max(0, (ended ? Date.parse(ended) : Date.now()) - Date.parse(started)) / 1000;
  return (
    <Card title="Attempts">
      <Table
        empty="No master has worked on it."
        rows={attempts}
        columns={[
          ["Started", ({ started }) => when(started)],
          ["Took", (attempt) => formatSeconds(secondsOf(attempt)), "number"],
          ["Pool", ({ pool, pools }) => Object.keys(pools).join(", ") || pool],
          ["Cost", cost, "number"],
          ["Ended as", ({ outcome }) => <Badge state={outcome === "complete" ? "finished" : outcome} />],
          ["Why", ({ reason }) => reason],
        ]}
      />
    </Card>
  );
}

function Failures({ run: { failures, cells } }: { run: Run }): JSX.Element {
  const listed = failures.reduce((sum, group) => sum + group.cells, 0);
  return (
    <Card title="Failures">
      <Table
        empty={cells.failed > 0 ? "The failed cells are grouped by item when the run stops." : "No cell has failed."}
        rows={failures}
        columns={[
          ["Item", ({ item }) => item ?? "several"],
          ["Cells", (group) => number(group.cells), "number"],
          ["Cause", ({ message }) => <code>{message}</code>],
          ["For example", ({ example }) => `${example.row} × ${example.column}`],
        ]}
      />
      {listed > 0 && listed < cells.failed && (
        <small>
          These are the largest groups: {number(listed)} of {formatCount(cells.failed, "cell")}.
        </small>
      )}
    </Card>
  );
}

function Log({ name, live }: { name: string; live: { every: number | false; version: string } }): JSX.Element {
  return (
    <Card title="Log">
      <Loaded of={useApi("GET /api/runs/:name/log", { name }, live)}>
        {({ text, truncated }) =>
          text ? <pre>{truncated ? `…${text}` : text}</pre> : <Empty>Nothing has been printed.</Empty>
        }
      </Loaded>
    </Card>
  );
}
