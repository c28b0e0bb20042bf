export { type ErrorKind, PairgridError } from "./common/errors.js";
export * from "./operations/analysis/index.js";
export * from "./operations/catalog-care/index.js";
export * from "./operations/provenance/index.js";
export * from "./operations/repository/index.js";
export * from "./operations/telemetry/index.js";
export { VERSION } from "./operations/version.js";
export { openWorkspace, type Workspace, type WorkspaceOptions } from "./operations/workspace.js";
