import type { Context } from "hono";
import { messageOf } from "../common/errors.js";
import { type Action, logAction, type Workspace } from "../index.js";
import type { Gate } from "./gate.js";
import { readInput } from "./read-input.js";
import { Refusal, requireRole } from "./refusal.js";
import type { Route } from "./route.js";
import type { Task, Tasks } from "./tasks.js";

export interface Services {
  workspace: Workspace;
  gate: Gate;
  tasks: Tasks;
  /** Aborted when the portal stops. */
  stopping: AbortSignal;
  warn(this: void, text: string): void;
}

/** Every route passes here: the token, the role, the input, the work, the log. */
export async function dispatch(services: Services, route: Route, context: Context): Promise<Response> {
  const { workspace, gate, tasks, stopping, warn } = services;
  const holder = await gate.admit(context);
  const { action, long } = route;
  const task: Task = { actor: holder.name, action: action ?? "", details: context.req.param(), startedAt: new Date() };
  const log = async (outcome: Action["outcome"], message?: string): Promise<void> => {
    if (action === undefined) return;
    // What has been done must not be reported as failed, or it would be done again.
    await logAction(workspace, { ...task, role: holder.role, outcome, message }).catch((error: unknown) =>
      warn(`warning: "${action}" by ${holder.name} (${outcome}) could not be logged: ${messageOf(error)}`),
    );
  };
  try {
    requireRole(holder, route.role);
    task.details = await readInput(context.req, route);
    if (long) {
      tasks.add(task);
      await log("started");
    }
    const request = context.req.raw;
    const signal = action === undefined ? request.signal : stopping;
    const note = (text: string): void => void (task.note = text);
    const output = await route.handle({ workspace, holder, request, signal, tasks, note }, task.details);
    await log("done");
    return output instanceof Response ? output : Response.json(output);
  } catch (error) {
    await log(error instanceof Refusal ? "refused" : "failed", messageOf(error));
    throw error;
  } finally {
    tasks.delete(task);
  }
}
