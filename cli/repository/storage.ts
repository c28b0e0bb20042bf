import type { Command } from "commander";
import { formatBytes, formatCount } from "../../common/units.js";
import { type AuditReport, addNode, adopt, audit, listNodes, repair, retireNode } from "../../index.js";
import { answer, type Context, positiveInteger } from "../command.js";
import { lines, table } from "../table.js";
import { counter } from "./options.js";

const SHOWN_FINDINGS = 20;

export function addStorageCommands(program: Command): void {
  addNodeCommands(program.command("node").description("add, list and retire storage nodes"));

  const amount = "only this many files, those longest unchecked";
  const watch = (context: Context, limit?: string): Parameters<typeof audit>[1] => ({
    limit: limit === undefined ? undefined : Number(limit),
    signal: context.interruption(),
    onNote: context.note,
    onProgress: counter(context, "files checked"),
  });
  const auditCommand = program
    .command("audit")
    .description("checksum the replicas on their nodes, and report what is wrong")
    .argument("[N]", amount, positiveInteger);
  answer(auditCommand, async (context, _, [limit]) => {
    const report = await audit(context.workspace, watch(context, limit));
    const text = lines(describe(report), (!report.healthy || report.unfinished > 0) && "Run `pairgrid repair`.");
    return { json: report, text, exitCode: report.healthy ? 0 : 3 };
  });

  const repairCommand = program
    .command("repair")
    .description("mend damaged, missing and under-replicated files, and lost tiles")
    .argument("[N]", `${amount}, after those known to need it`, positiveInteger);
  answer(repairCommand, async (context, _, [limit]) => {
    const report = await repair(context.workspace, watch(context, limit));
    const text = lines(
      `Wrote ${formatCount(report.repaired, "replica")}.`,
      report.setAside && `Moved ${formatCount(report.setAside, "orphan")} to lost-and-found on the nodes.`,
      describe(report),
      report.lost && "To restore a lost file, import it again.",
    );
    return { json: report, text, exitCode: report.healthy ? 0 : 3 };
  });
}

function describe(report: AuditReport): string {
  const { checked, bytes, damaged, missing, underReplicated, lost, orphans, unfinished } = report;
  const counts = `${damaged} damaged, ${missing} missing, ${underReplicated} under-replicated, ${lost} lost, ${formatCount(orphans, "orphan")}`;
  const gravest = report.findings.toSorted((a, b) => Number(a.kind !== "lost") - Number(b.kind !== "lost"));
  const placed = new Set(gravest.filter(({ path }) => path).map(({ sha256 }) => sha256));
  const findings = gravest.filter(({ kind, sha256 }) => kind !== "under-replicated" || !placed.has(sha256));
  const rows = findings
    .slice(0, SHOWN_FINDINGS)
    .map(({ kind, record, sha256, node, path }) => [
      kind,
      record ?? sha256?.slice(0, 16) ?? "",
      node ?? "",
      path ?? "",
    ]);
  return lines(
    `Checked ${formatCount(checked, "file")} (${formatBytes(bytes)}): ${counts}.`,
    rows.length > 0 && table(["finding", "file", "node", "path"], rows),
    findings.length > SHOWN_FINDINGS && "--json lists more.",
    ...report.failedNodes.map(({ node, failure }) => `node ${node}: ${failure}`),
    ...report.matrices.map(({ name, lostCells, mended, problem }) =>
      [`matrix ${name}: ${formatCount(lostCells, "cell")} ${mended ? "recomputed" : "lost"}`, problem]
        .filter(Boolean)
        .join("; "),
    ),
    ...report.references.map(
      ({ collection, column, target, records, values }) =>
        `dangling: ${formatCount(records, "record")} of ${collection} with a ${column} that is not in ${target}: ${values.join(", ")}`,
    ),
    unfinished &&
      `${formatCount(unfinished, "write or removal was", "writes or removals were")} cut short, which does no harm.`,
  );
}

export function addAdoptCommand(program: Command): void {
  answer(
    program.command("adopt").description("make this copy of a project the owner of its original's store and nodes"),
    async ({ workspace, note }) => {
      const result = await adopt(workspace);
      for (const line of result.unreached) note(line);
      const counts = [
        formatCount(result.matrices.length, "matrix", "matrices"),
        formatCount(result.nodes.length, "node"),
      ];
      return { json: result, text: `Adopted ${counts.join(" and ")}.`, exitCode: result.unreached.length > 0 ? 3 : 0 };
    },
  );
}

function addNodeCommands(node: Command): void {
  const add = node
    .command("add")
    .description("add a folder or an SSH host as a storage node")
    .argument("<name>")
    .argument("<location>", "FOLDER or ssh://HOST/FOLDER")
    .option("--site <site>", "where it stands; replicas span at least two sites");
  answer<{ site?: string }>(add, async ({ workspace }, { site }, [name, location]) => {
    const added = await addNode(workspace, { name, location, site });
    const advice = added.repairAdvised && "Run `pairgrid repair` to give it the replicas that earlier files lack.";
    return { json: added, text: lines(`The node ${name} is at ${added.location}.`, advice) };
  });

  answer(
    node.command("list").description("show each node's health, replicas and free space"),
    async ({ workspace }) => {
      const nodes = await listNodes(workspace);
      const rows = nodes.map(
        ({ name, site, state, up, failure, borrowedFrom, replicas, bytes, freeBytes, location }) => [
          name,
          site ?? "",
          replicas,
          formatBytes(bytes),
          freeBytes === null ? "" : formatBytes(freeBytes),
          location,
          up ? (borrowedFrom ? `only read: it belongs to ${borrowedFrom}` : state) : `${state}, down: ${failure}`,
        ],
      );
      const header = ["name", "site", "replicas", "size", "free", "location", "state"];
      return { json: nodes, text: table(header, rows, "No nodes: files go to the workspace's own store.") };
    },
  );

  const retire = node
    .command("retire")
    .description("move a node's replicas to the others, and drop it")
    .argument("<name>");
  answer(retire, async (context, _, [name]) => {
    const result = await retireNode(context.workspace, { name, signal: context.interruption() });
    const text = lines(
      `Retired ${name}, after writing ${formatCount(result.copied, "replica")} elsewhere.`,
      !result.emptied && "It could not be reached, so its files are still on it.",
    );
    return { json: result, text };
  });
}
