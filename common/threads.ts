import { Piscina } from "piscina";

/** A pool of threads that may be stopped in mid-task. */
export function createThreads<Task, Answer>(options: ConstructorParameters<typeof Piscina>[0]): Piscina<Task, Answer> {
  const threads = new Piscina<Task, Answer>(options);
  threads.on("error", (error: Error) => {
    // The answer of a thread that was stopped can still arrive, after its task has been rejected.
    if (!error.message.startsWith("Unexpected message from Worker")) throw error;
  });
  return threads;
}
