import { hash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { PairgridError } from "../common/errors.js";
import { type Queryable, queryValue } from "./catalog.js";
import { claimDataset, type Dataset, type NewDataset } from "./datasets.js";

export interface PackedAnswer {
  /** Gzipped JSON. */
  content: Buffer;
  /** Of that JSON. */
  sha256: string;
}

/** Call it before the transaction, which holds up every other client of an embedded catalog. */
export function packAnswer(content: unknown): PackedAnswer {
  const json = JSON.stringify(content);
  return { content: gzipSync(json, { level: 1 }), sha256: hash("sha256", json) };
}

/** Takes the name for this answer, or returns the dataset that has it for the same one. */
export async function claimAnswer(transaction: Queryable, wanted: NewDataset, answer: PackedAnswer): Promise<Dataset> {
  const dataset = await claimDataset(transaction, wanted);
  await transaction.query("INSERT INTO answers (id, content, sha256) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", [
    dataset.id,
    answer.content,
    answer.sha256,
  ]);
  return dataset;
}

export async function readAnswerContent<Content>(catalog: Queryable, { id, name }: Dataset): Promise<Content> {
  const packed = await queryValue<Buffer | undefined>(catalog, "SELECT content FROM answers WHERE id = $1", [id]);
  try {
    return JSON.parse(gunzipSync(packed ?? "").toString());
  } catch (cause) {
    throw new PairgridError("damaged", `${name} is damaged`, "Delete it, and make it again.", { cause });
  }
}

/** A set of representatives is the one kind of set that is kept as an answer. */
export async function isRepresentatives(catalog: Queryable, dataset: Dataset | undefined): Promise<boolean> {
  return dataset?.kind === "set" && (await findAnswerHash(catalog, dataset.id)) !== undefined;
}

export function findAnswerHash(catalog: Queryable, id: string): Promise<string | undefined> {
  return queryValue(catalog, "SELECT sha256 FROM answers WHERE id = $1", [id]);
}

export async function deleteAnswer(transaction: Queryable, id: string): Promise<void> {
  await transaction.query("DELETE FROM datasets WHERE id = $1", [id]);
}

/** The clusters and trees of a matrix, newest first. */
export function readAnswersOf(
  catalog: Queryable,
  matrixId: string,
): Promise<{ id: string; name: string; kind: "clusters" | "tree" }[]> {
  return catalog.query(
    `SELECT id, name, kind FROM datasets JOIN dataset_parents ON dataset_id = id
     WHERE parent_id = $1 AND kind IN ('clusters', 'tree') ORDER BY created_at DESC`,
    [matrixId],
  );
}
