import { codeOf } from "./errors.js";

/** Whether no process has this id here. One that belongs to another user has not ended. */
export function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
