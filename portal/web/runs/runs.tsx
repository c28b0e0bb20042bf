import type { JSX } from "preact";
import { useApi, useMay } from "../hooks.js";
import { Tags } from "../matrices/standing.js";
import { to } from "../navigation.js";
import { ButtonLink } from "../parts/buttons.js";
import { Heading, LoadedTable, Meter } from "../parts/layout.js";
import { cost, formatSeconds, number, when } from "../text.js";

export function Runs(): JSX.Element {
  const runs = useApi("GET /api/runs", {}, { every: 2000 });
  return (
    <>
      <Heading title="Runs">{useMay("curator") && <ButtonLink text="Start a run" primary href="/start" />}</Heading>
      <LoadedTable
        of={{ ...runs, data: runs.data?.toReversed() }}
        empty="There are no runs yet. Those started here or with “pairgrid run” appear as they begin."
        columns={[
          ["Name", ({ name }) => <a href={to("runs", name)}>{name}</a>],
          ["State", (run) => <Tags of={run} />],
          ["Progress", ({ progress, name }) => <Meter share={progress} label={`Progress of ${name}`} />],
          ["Function", (run) => run.function],
          ["Size", ({ rows, columns }) => `${number(rows)} × ${number(columns)}`, "number"],
          ["Evictions", ({ evictions }) => number(evictions), "number"],
          ["Time", ({ elapsedSeconds }) => formatSeconds(elapsedSeconds), "number"],
          ["Cost", cost, "number"],
          ["Started", ({ createdAt }) => when(createdAt)],
        ]}
      />
    </>
  );
}
