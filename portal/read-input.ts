import type { HonoRequest } from "hono";
import * as z from "zod";
import { inputError, messageOf } from "../common/errors.js";
import { formatBytes } from "../common/units.js";
import { Refusal } from "./refusal.js";
import type { Route } from "./route.js";

const LARGEST_JSON = 2 ** 20;

/** A parameter that a query may give many times. */
export const many = z.union([z.string().transform((one) => [one]), z.array(z.string())]);
/** In a query. */
export const wholeNumber = z
  .string()
  .regex(/^\d{1,15}$/, "it must be a whole number")
  .transform(Number);
export const named = z.strictObject({ name: z.string() });
/** With the id of the dataset that was seen under the name. */
export const namedAsSeen = named.extend({ expected: z.strictObject({ id: z.string() }).optional() });
export const nothing = z.strictObject({});

export async function readInput(request: HonoRequest, { input, ownBody }: Route): Promise<object> {
  const given = request.method === "POST" && !ownBody ? await readJson(request.raw) : readQuery(request);
  const all = { ...given, ...request.param() };
  if (JSON.stringify(all).replaceAll("\\\\", "").includes("\\u0000"))
    throw inputError("the request holds a NUL character");
  const result = input.safeParse(all, { error: inPlainWords });
  if (result.success) return result.data as object;
  const [{ path, message }] = result.error.issues;
  throw inputError([path.join("."), message].filter(Boolean).join(": "));
}

function inPlainWords(issue: z.core.$ZodRawIssue): string | undefined {
  const isNumber = issue.origin === "number" || issue.origin === "int";
  if (issue.code === "too_small" && isNumber)
    return `it must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}`;
  if (issue.code === "too_big" && isNumber) return `it must be at most ${issue.maximum}`;
  if (issue.code === "too_small" && issue.minimum === 1) return "it must not be empty";
  if (issue.code === "too_big")
    return `it must have at most ${issue.maximum} ${issue.origin === "string" ? "characters" : "entries"}`;
  if (issue.code === "invalid_value") return `it must be one of ${issue.values.map(String).join(", ")}`;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "it is needed";
  return `it must be ${issue.expected === "int" ? "a whole number" : `of the type ${issue.expected}`}`;
}

export async function readBody({ body }: Request, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > limit) throw new Refusal(413, `the request is over ${formatBytes(limit)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function readQuery(request: HonoRequest): object {
  const { token: _token, link: _link, ...query } = request.queries();
  return Object.fromEntries(
    Object.entries(query).map(([key, values]) => [key, values.length > 1 ? values : values[0]]),
  );
}

async function readJson(request: Request): Promise<object> {
  const text = (await readBody(request, LARGEST_JSON)).toString();
  let body: unknown;
  try {
    body = JSON.parse(text || "{}");
  } catch (error) {
    throw inputError(`the body is not JSON: ${messageOf(error)}`);
  }
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body;
  throw inputError("the body must be a JSON object");
}
