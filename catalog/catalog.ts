export interface Queryable {
  /** `bigint` columns and counts arrive as numbers. */
  query<Row extends object>(sql: string, parameters?: unknown[]): Promise<Row[]>;
}

/** A connection to the catalog, migrated to this version. The SQL is the same in both modes. */
export interface Catalog extends Queryable {
  readonly mode: "embedded" | "server";
  /** Commits if `work` returns, else rolls back. Keep it short: in the embedded catalog it blocks every other client. */
  transaction<Result>(work: (transaction: Queryable) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}
