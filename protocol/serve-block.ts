import { readSegments, type Segment } from "./block.js";
import { encode } from "./channel.js";
import { CHUNK_BYTES, type ChunkMessage, type ReadMessage } from "./messages.js";

/** A holder's answer to `read`, master and worker alike. */
export async function answerRead(
  { block, offset }: ReadMessage,
  segments: Segment[] | undefined,
): Promise<Uint8Array[]> {
  const bytes = segments && (await readSegments(segments, offset, CHUNK_BYTES).catch(() => undefined));
  const reply: ChunkMessage = { type: "chunk", block, offset, missing: !bytes };
  return encode(reply, bytes ? [bytes] : []);
}
