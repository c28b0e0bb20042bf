import type { JSX } from "preact";
import { useApi } from "../hooks.js";
import { when } from "../text.js";

/** The long actions under way, whoever started them. With `actions`, only those. */
export function Tasks({ actions }: { actions?: string[] }): JSX.Element {
  const { data = [] } = useApi("GET /api/tasks", {}, { every: 1000 });
  return (
    <>
      {data
        .filter(({ action }) => actions?.includes(action) ?? true)
        .map(({ action, actor, startedAt, note }) => (
          <p class="notice" role="status">
            <strong>{action}</strong>, by {actor} since {when(startedAt)}
            {note && `: ${note}`}
          </p>
        ))}
    </>
  );
}
