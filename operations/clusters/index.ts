export type {
  AdapterContext,
  AdapterFactory,
  PilotRequest,
  PilotStatus,
  SchedulerAdapter,
} from "../../scheduler-adapters/adapter.js";
export type { Pool } from "../../scheduler-adapters/pool.js";
export { type Diagnosis, type DoctorOptions, doctor } from "./doctor.js";
export type { DoctorStep } from "./examination.js";
