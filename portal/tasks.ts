export interface Task {
  actor: string;
  action: string;
  details: object;
  startedAt: Date;
  /** The last thing that it said. */
  note?: string;
}

/** The long actions that are under way. */
export type Tasks = Set<Task>;
