import type { ItemSet } from "../../../formats/items.js";
import { readSet } from "../../../formats/read-set.js";
import type { Comparison } from "../../../functions/spec.js";
import type { InputRecord } from "../../../master/run-folder/manifest.js";
import type { Workspace } from "../../workspace.js";
import type { OpenedInput } from "./intake.js";

/** A path that exists goes before a dataset of that name, unless `kind` says that it is a dataset. */
export async function openInput(
  _workspace: Workspace,
  { source, read }: { source: string | ItemSet; read: InputRecord["read"]; kind?: InputRecord["kind"] },
  { dtype, bits }: Comparison,
): Promise<OpenedInput> {
  if (typeof source !== "string") return { set: source, read };
  const options = { ...read, dtype, bits };
  return { set: await readSet(source, options), read };
}
