import { formatCount } from "../../common/units.js";
import { parseFasta, type Sequence } from "../fasta.js";
import type { RecordSet } from "../items.js";
import { listSome } from "../problems.js";
import type { TextFile } from "../text.js";
import { checkThrough, packUnequal } from "./batches.js";
import { IdList } from "./id-list.js";

/** A batch ends once it has either. A piece of the text may hold only one or two long sequences. */
const BATCH = { bytes: 1 << 20, items: 256 };

export function sequencesOf(text: TextFile): AsyncGenerator<Sequence[]> {
  async function* chunks(): AsyncGenerator<Buffer> {
    for await (const piece of text.pieces()) yield Buffer.from(piece);
  }
  return parseFasta(text.path, chunks());
}

export async function readFastaSet(text: TextFile): Promise<RecordSet> {
  const { path } = text;
  const list = new IdList(path, 'A record\'s id is the first word after ">". Rename or remove one of the two.');
  const empty: string[] = [];
  const batches = await checkThrough(path, async function* (isFirstPass) {
    const batch: Uint8Array[] = [];
    let bytes = 0;
    for await (const records of sequencesOf(text)) {
      for (const { id, line, letters } of records) {
        if (isFirstPass) list.add(id, line);
        if (isFirstPass && letters.length === 0) empty.push(id);
        batch.push(letters);
        bytes += letters.length;
      }
      if (bytes < BATCH.bytes && batch.length < BATCH.items) continue;
      yield packUnequal(batch.splice(0));
      bytes = 0;
    }
    if (batch.length > 0) yield packUnequal(batch);
  });
  const notes = empty.length > 0 ? [`${formatCount(empty.length, "record")} without letters: ${listSome(empty)}.`] : [];
  const layout = { kind: "sequence" } as const;
  return {
    kind: "records",
    source: path,
    ids: list.finish(),
    metadata: {},
    notes,
    reading: { format: "FASTA" },
    layout,
    origin: { kind: "fasta", text },
    batches,
  };
}
