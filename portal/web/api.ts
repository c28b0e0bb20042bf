import type * as z from "zod";
import { PairgridError } from "../../common/errors.js";
import type { ListedSeries, TelemetryPlot, TelemetrySeries, TokenHolder } from "../../index.js";
import type { Routes } from "../routes/index.js";
import { ownToken } from "./token.js";

/** A value after its trip through JSON. */
type Json<Value> = Value extends Date ? string : Value extends object ? { [K in keyof Value]: Json<Value[K]> } : Value;

/** The answers that the table of routes does not describe. */
interface Others {
  "GET /api/session": TokenHolder & { version: string; link: string };
  "DELETE /api/session": object;
  "GET /api/telemetry": TelemetrySeries[];
  "GET /api/telemetry/plot": TelemetryPlot;
  "GET /api/telemetry/series": ListedSeries[];
}

export type Key = keyof Routes | keyof Others;
export type Answer<K extends Key> = K extends keyof Others
  ? Others[K]
  : K extends keyof Routes
    ? Json<Awaited<ReturnType<Routes[K]["handle"]>>>
    : never;
export type Input<K extends Key> = K extends keyof Routes & `POST ${string}`
  ? z.input<Routes[K]["input"]>
  : Record<string, unknown>;

/** Events of the window: the token was turned away; something has been changed from this page. */
export const SIGNED_OUT = "pairgrid-signed-out";
export const CHANGED = "pairgrid-changed";

export class Rejection extends PairgridError {
  constructor(
    readonly status: number,
    { kind, message, advice }: Pick<PairgridError, "kind" | "message" | "advice">,
  ) {
    super(kind, message, advice);
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof Rejection && error.status === status;
}

/** A path with a query. An array repeats its key, and what is blank is left out. */
export function withQuery(path: string, query: Record<string, unknown>): string {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values].flat().flatMap((value) => ((value ?? "") === "" ? [] : [[key, String(value)]])),
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

function fill(key: Key, input: object): { method: string; path: string; rest: Record<string, unknown> } {
  const [method, pattern] = key.split(" ");
  const rest: Record<string, unknown> = { ...input };
  const path = pattern.replace(/:(\w+)/g, (_, name: string) => {
    const value = String(rest[name]);
    delete rest[name];
    return encodeURIComponent(value);
  });
  return { method, path, rest };
}

/** The key that the portal gave with its cookie. */
let link: string | undefined;

/** For links and pictures, which the cookie and its key admit. */
export function urlOf(key: Key & `GET ${string}`, input: Record<string, unknown>): string {
  const { path, rest } = fill(key, input);
  return withQuery(path, { ...rest, link });
}

export async function call<K extends Key>(
  key: K,
  input: Input<K>,
  { signal, file, token = ownToken() }: { signal?: AbortSignal; file?: File; token?: string } = {},
): Promise<Answer<K>> {
  const { method, path, rest } = fill(key, input);
  const hasJson = method === "POST" && !file;
  const response = await fetch(hasJson ? path : withQuery(path, rest), {
    method,
    signal,
    headers: { Authorization: `Bearer ${encodeURIComponent(token)}` },
    body: hasJson ? JSON.stringify(rest) : file,
  }).catch(() => {
    throw new PairgridError(
      "failed",
      "the portal does not answer",
      "Is `pairgrid serve` running, and the tunnel open?",
    );
  });
  const body = await response.json();
  if (response.ok && key === "GET /api/session") link = body.link;
  if (response.ok) return body;
  if (response.status === 401 && token === ownToken()) dispatchEvent(new Event(SIGNED_OUT));
  throw new Rejection(response.status, body.error);
}
