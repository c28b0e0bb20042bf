import { describeTables, qualified } from "../../../catalog/care/describe-schema.js";

/** A collection made at run time, and tables with awkward types, names and keys. */
export async function fill(catalog) {
  await catalog.query(`
    INSERT INTO datasets (id, name, kind, fingerprint) VALUES ('a', 'faces', 'set', 'f'), ('b', 'scores', 'matrix', 'g');
    INSERT INTO dataset_parents VALUES ('b', 'a');
    INSERT INTO collections (id, name, table_name, has_files, restricted, declared, created_by)
      VALUES ('c', 'subjects', 'subjects', false, false, false, 'ann');
    INSERT INTO collection_columns (collection_id, place, name, type, required)
      VALUES ('c', 0, 'born', 'date', false), ('c', 1, 'Height "cm"', 'number', false);
    SELECT shape_collection('c');
    INSERT INTO collections.subjects (id, born, "Height ""cm""", batch)
      SELECT lpad(n::text, 5, '0'), date '1990-01-01' + n, n / 7.0, 1 FROM generate_series(1, 300) n;
    DELETE FROM collections.subjects WHERE id = '00300';
    CREATE INDEX by_birth ON collections.subjects (born);
    CREATE TABLE "odd; name" (
      id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, serial serial, parent integer REFERENCES "odd; name",
      dataset text REFERENCES datasets, big bigint CHECK (big <> 0), twice numeric GENERATED ALWAYS AS (big * 2.0) STORED,
      reals float8[], bytes bytea, document json, at timestamptz, span interval, words text DEFAULT 'none', flag boolean);
    INSERT INTO "odd; name" (parent, dataset, big, reals, bytes, document, at, span, words, flag) VALUES
      (2, 'a', 9007199254740993, '{0.1,-0,NaN,5e-324,-Infinity}', '\\x00ff0a', '{"a": "\\u0000",  "a": 1}',
        '2024-02-29 23:59:59.123456+05:30', '-1 day 2 hours', E'line\\nend\\r\\u2028 "q" \\\\ 🧬', true),
      (NULL, NULL, NULL, NULL, '', 'null', 'infinity', NULL, '', NULL);
    GRANT SELECT ON "odd; name" TO PUBLIC`);
}

/** Every table's definition and rows. */
export function contentsOf(catalog) {
  return catalog.transaction(async (transaction) => {
    await transaction.query("SET LOCAL TimeZone = UTC");
    const contents = {};
    for (const table of await describeTables(transaction)) {
      const rows = await transaction.query(`SELECT t::text AS row FROM ${qualified(table)} t`);
      contents[qualified(table)] = { ...table, rows: rows.map(({ row }) => row).sort() };
    }
    return contents;
  });
}
