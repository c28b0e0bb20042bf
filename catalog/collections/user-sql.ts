import { escapeIdentifier } from "pg";
import { codeOf, inputError, messageOf, PairgridError } from "../../common/errors.js";
import { formatSeconds } from "../../common/units.js";
import { type Queryable, queryValues } from "../catalog.js";
import { type Collection, readCollections } from "./collections.js";
import { membersSql, readSets, type SavedSet, type SqlColumn } from "./sets.js";
import { sqlName } from "./sql-text.js";

/** Where the vetted query can be read, until `withUserQuery` returns. */
export const VIEW = "pg_temp.user_query";
/** A temporary table that the query may read too, if the transaction has made one. */
export const ITEMS = "items";
export const DEFAULT_SECONDS = 120;

/** Built-in functions that Postgres does not mark immutable, but that read no table, file or setting of note. */
const HARMLESS =
  `age array_to_json array_to_string concat concat_ws date date_part date_trunc extract format generate_series
  json_agg json_build_array json_build_object json_object_agg json_to_record jsonb_agg jsonb_build_array
  jsonb_build_object jsonb_object_agg length make_timestamptz now overlaps quote_literal random row_to_json time timestamp
  timestamptz timetz timezone to_char to_date to_json to_jsonb to_number to_timestamp to_tsquery to_tsvector
  plainto_tsquery websearch_to_tsquery`.split(/\s+/);

/** Unsupported feature, too many rows, bad data, bad schema, syntax or naming, and a query too complex. */
const USERS_FAULT = /^(0A|21|22|3F|42(?!501)|54|08P01)/;
export const CANCELLED = "57014";

const TYPE_WORDS: Record<string, string> = {
  bigint: "a whole number",
  integer: "a whole number",
  "double precision": "a number",
  numeric: "a number",
  boolean: "true or false",
  date: "a date like 2024-01-31",
  timestamp: "a time like 2024-01-31 14:30",
  "timestamp with time zone": "a time like 2024-01-31 14:30",
};

export interface UserQuery {
  /** Those of `VIEW`. A name that comes again is numbered: `id`, `id_2`. */
  columns: SqlColumn[];
  /** What it reads. */
  collections: Collection[];
  sets: SavedSet[];
}

export interface QueryLimits {
  timeoutSeconds?: number;
}

/**
 * Lets a user's SELECT run, once it is known to read only collections and sets and to call only pure functions.
 * Postgres itself parses it, as the definition of a view, which runs nothing; the stored tree then lists every table
 * and function. That needs no role, so it holds in the embedded catalog, whose one user can do anything.
 */
export async function withUserQuery<Result>(
  transaction: Queryable,
  text: string,
  { timeoutSeconds = DEFAULT_SECONDS }: QueryLimits,
  work: (query: UserQuery) => Promise<Result>,
): Promise<Result> {
  const collections = await readCollections(transaction);
  const words = new Set(text.toLowerCase().split(/[^\p{L}\p{M}\p{N}_]+/u));
  const sets = namedSets(await readSets(transaction), collections, words);
  const [{ schema, path }] = await transaction.query<{ schema: string; path: string }>(
    "SELECT current_schema() AS schema, current_setting('search_path') AS path",
  );
  const prelude = [...sets].map(
    ([name, set]) => `${escapeIdentifier(name)} AS NOT MATERIALIZED (${membersSql(set, schema)})`,
  );
  const select = `(${prelude.length > 0 ? `WITH ${prelude.join(", ")}` : ""} SELECT * FROM (\n${text.replace(/[\s;]+$/, "")}\n) q)`;
  try {
    if (text.includes("\0")) throw inputError("the SQL holds a NUL character");
    await transaction.query(`SET LOCAL statement_timeout = ${Math.min(2 ** 31 - 1, Math.ceil(timeoutSeconds * 1000))}`);
    await transaction.query("SET LOCAL search_path = collections; SET LOCAL TimeZone = 'UTC'; SET LOCAL jit = off");
    // A view cannot have two columns of one name, as a join may, so the names are found first, from no rows.
    const blank = `SELECT row_to_json(r.*) AS blank FROM (SELECT q.* FROM (SELECT) one LEFT JOIN ${select} q ON false) r`;
    await createView(transaction, "", blank, schema);
    const keys = await queryValues<string>(transaction, `SELECT json_object_keys(blank) FROM ${VIEW}`);
    await transaction.query(`DROP VIEW ${VIEW}`);
    const names = distinctNames(keys);
    const tree = await createView(transaction, `(${names.map(escapeIdentifier).join(", ")})`, select, schema);
    await transaction.query("SELECT set_config('search_path', $1, true)", [path]);
    const result = await work({
      columns: await transaction.query<SqlColumn>(
        `SELECT attname AS name, format_type(atttypid, NULL) AS type FROM pg_attribute
         WHERE attrelid = '${VIEW}'::regclass AND attnum > 0 ORDER BY attnum`,
      ),
      collections: collections.filter(({ table }) => tree.tables.includes(table)),
      sets: [...sets].filter(([name]) => tree.text.includes(`:ctename ${name} :ctelevelsup`)).map(([, set]) => set),
    });
    await transaction.query(`DROP VIEW ${VIEW}`);
    await transaction.query("SET LOCAL statement_timeout = 0");
    return result;
  } catch (error) {
    throw explain(error, text, timeoutSeconds, collections);
  }
}

function namedSets(sets: SavedSet[], collections: Collection[], words: Set<string>): Map<string, SavedSet> {
  const named = new Map<string, SavedSet>();
  for (const set of sets) {
    const name = sqlName(set.name);
    if (!words.has(name) || set.sha256 === null || collections.some(({ table }) => table === name)) continue;
    if (!named.has(name) || set.name === name) named.set(name, set);
  }
  return named;
}

function distinctNames(names: string[]): string[] {
  const taken = new Set<string>();
  for (const name of names) {
    let free = name;
    for (let count = 2; taken.has(free) || (free !== name && names.includes(free)); count++) free = `${name}_${count}`;
    taken.add(free);
  }
  return [...taken];
}

async function createView(
  transaction: Queryable,
  columns: string,
  select: string,
  schema: string,
): Promise<{ text: string; tables: string[] }> {
  // With a list of parameters, even an empty one, Postgres refuses a second statement.
  await transaction.query(`CREATE TEMP VIEW user_query ${columns} AS ${select}`, []);
  const [{ text }] = await transaction.query<{ text: string }>(
    `SELECT ev_action::text AS text FROM pg_rewrite WHERE ev_class = '${VIEW}'::regclass`,
  );
  const oids = (field: RegExp): string[] => [...new Set([...text.matchAll(field)].map(([, oid]) => oid))];
  const tables = await transaction.query<{ name: string; schema: string; isOwnTemporary: boolean }>(
    `SELECT relname AS name, nspname AS schema, n.oid = pg_my_temp_schema() AS "isOwnTemporary"
     FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
     WHERE c.oid = ANY ($1::oid[]) AND c.oid <> '${VIEW}'::regclass`,
    [oids(/:relid (\d+)/g)],
  );
  const foreign = tables.find(
    (of) =>
      of.schema !== "collections" &&
      !(of.schema === schema && of.name === "set_members") &&
      !(of.isOwnTemporary && of.name === ITEMS),
  );
  if (foreign) throw inputError(`SQL can read collections and sets, and ${foreign.name} is neither`);
  const [forbidden] = await transaction.query<{ name: string }>(
    `SELECT proname AS name FROM pg_proc
     WHERE (oid = ANY ($1::oid[]) AND provolatile <> 'i' AND proname <> ALL ($3))
       OR (oid = ANY ($1::oid[] || $2::oid[]) AND pronamespace <> 'pg_catalog'::regnamespace)`,
    [oids(/:(?:funcid|aggfnoid|winfnoid) (\d+)/g), oids(/:opfuncid (\d+)/g), HARMLESS],
  );
  if (forbidden) throw inputError(`SQL cannot call ${forbidden.name}() here`, "Queries are read-only.");
  if (text.includes(":hasForUpdate true")) throw inputError("SQL cannot lock rows here", "Queries are read-only.");
  return { text, tables: tables.filter((of) => of.schema === "collections").map(({ name }) => name) };
}

function explain(cause: unknown, text: string, seconds: number, collections: Collection[]): unknown {
  const code = codeOf(cause) ?? "";
  if (code === CANCELLED) {
    const message = `the query took longer than ${formatSeconds(seconds)}`;
    return new PairgridError("failed", message, "Narrow it, or allow more with --timeout.", { cause });
  }
  if (!USERS_FAULT.test(code)) return cause;
  const listed = (names: string[]): string => names.join(", ") || "none";
  const mentioned = collections.filter(({ table }) => text.toLowerCase().includes(table));
  const advice: Record<string, string> = {
    "42P01": `The collections are: ${listed(collections.map(({ table }) => table))}.`,
    "42703": [
      "Text goes in single quotes, as in subject = 's1'.",
      ...mentioned.map(({ table, columns }) => `${table} has: ${listed(columns.map(({ name }) => name))}.`),
    ].join("\n"),
    "42601": "Give one SELECT, or one condition. Queries are read-only.",
    "42883": "Check the types: compare text with text in single quotes, and numbers with numbers.",
  };
  const [, type, value] = /^invalid input syntax for type ([\w ]+): (".*")$/s.exec(messageOf(cause)) ?? [];
  const message = Object.hasOwn(TYPE_WORDS, type) ? `${value} is not ${TYPE_WORDS[type]}` : `SQL: ${messageOf(cause)}`;
  return new PairgridError("input", message, advice[code], { cause });
}
