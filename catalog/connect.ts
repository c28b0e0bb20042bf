import { failure } from "../common/errors.js";
import type { Catalog } from "./catalog.js";

export interface CatalogLocation {
  /** The workspace's folder, made if it is missing. */
  home: string;
  /** A Postgres server; without it the catalog is embedded in the workspace. */
  url?: string;
}

export function connectCatalog(_location: CatalogLocation): Promise<Catalog> {
  return Promise.reject(failure("the catalog is not implemented"));
}
