export { EXPORT_FORMATS, type ExportFormat } from "../../formats/export/export-format.js";
export { type BuiltinSummary, listBuiltins } from "../../functions/builtin/define.js";
export type { Attempt } from "../../store/run-folder/account.js";
export type {
  FailureGroup,
  PoolStatus,
  RunState,
  RunStatus,
  SlowCallStatus,
  WorkerStatus,
} from "../../store/run-folder/status.js";
export type { Axis, Cell, CellCounts, Filter as MatrixFilter, Matrix, MatrixTile } from "../../store/matrix/matrix.js";
export type { PairBatch } from "../../common/cells.js";
export { cancel } from "./cancel.js";
export { type CellResult, cell } from "./cell.js";
export { exitStatusOf } from "../../master/ending.js";
export { type AnswerExport, exportAnswer, isAnswer } from "./export-answer.js";
export { type ExportOptions, exportMatrix, type MatrixExport } from "./export-matrix.js";
export { type DatasetSummary, list } from "./status.js";
export { type SampledCell, type SampledItem, someCells } from "./sample.js";
export { listedName, logs } from "./status.js";
export { openMatrix } from "../../store/open-matrix.js";
export type { ResumeOptions, RunOptions, RunResult, Watch } from "../../master/options.js";
export { type Plan, plan } from "./plan.js";
export { resume } from "./resume.js";
export { run } from "./run.js";
export { listAllRuns, listRuns, type RunInWorkspace, status } from "./status.js";
export { wait, watch } from "./wait.js";
