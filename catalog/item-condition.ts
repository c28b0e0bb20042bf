import { escapeIdentifier } from "pg";
import { codeOf, failure, inputError, PairgridError } from "../common/errors.js";
import { type Catalog, queryValue } from "./catalog.js";
import { conditionOf } from "./collections/selection.js";
import { PLACE } from "./collections/sets.js";
import { CANCELLED, ITEMS, VIEW, withUserQuery } from "./collections/user-sql.js";

/** A column of items that are in no collection. */
export interface ItemColumn {
  name: string;
  type: "text" | "numeric" | "boolean";
  values: (string | null)[];
}

const ROWS_AT_ONCE = 50_000;
const NO_SUCH_COLUMN = "42703";

/** The places of the items that meet a user's condition. `advice` is for one that names a column which is not given. */
export function findItemsWhere(
  catalog: Catalog,
  { count, columns, advice }: { count: number; columns: ItemColumn[]; advice: string },
  where: string,
): Promise<number[]> {
  const place = escapeIdentifier(PLACE);
  const select = `SELECT ${place} FROM pg_temp.${ITEMS} WHERE ${conditionOf({ where })}`;
  const all: ItemColumn[] = [
    { name: PLACE, type: "numeric", values: Array.from({ length: count }, (_, at) => String(at)) },
    ...columns,
  ];
  return catalog.transaction(async (transaction) => {
    const definitions = all.map(({ name, type }) => `${escapeIdentifier(name)} ${type}`);
    await transaction.query(`CREATE TEMP TABLE ${ITEMS} (${definitions.join(", ")}) ON COMMIT DROP`);
    const lists = all.map(({ type }, at) => `$${at + 1}::${type}[]`);
    for (let from = 0; from < count; from += ROWS_AT_ONCE) {
      const parts = all.map(({ values }) => values.slice(from, from + ROWS_AT_ONCE));
      await transaction.query(`INSERT INTO pg_temp.${ITEMS} SELECT * FROM unnest(${lists.join(", ")})`, parts);
    }
    await transaction.query(`ANALYZE pg_temp.${ITEMS}`);
    return withUserQuery(transaction, select, {}, async ({ collections, sets }) => {
      const [other] = [...collections, ...sets];
      if (other) throw inputError(`--where can read only the items' columns, and not "${other.name}"`, advice);
      return (await queryValue<number[] | null>(transaction, `SELECT json_agg(${place}) FROM ${VIEW}`)) ?? [];
    }).catch((error: unknown) => {
      if (!(error instanceof PairgridError)) throw error;
      // The commands that take a condition on items have no --timeout.
      if (codeOf(error.cause) === CANCELLED)
        throw failure(error.message, "Make the condition simpler, or put its result in a column.");
      if (codeOf(error.cause) !== NO_SUCH_COLUMN) throw error;
      throw inputError(error.message, `Text goes in single quotes, as in sex = 'f'. ${advice}`);
    });
  });
}
