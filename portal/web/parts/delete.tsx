import type { JSX } from "preact";
import { call } from "../api.js";
import { type Acting, useMay } from "../hooks.js";
import { navigate } from "../navigation.js";
import { Button } from "./buttons.js";
import { confirmed } from "./confirm.js";

interface Props {
  dataset: { name: string; id: string };
  /** Such as "the set faces, with its 400 members". */
  what: string;
  /** Where to go once it has gone. */
  next: string;
  action: Acting;
}

export function DeleteDataset({ dataset: { name, id }, what, next, action }: Props): JSX.Element | null {
  const remove = async (): Promise<void> => {
    if (!(await confirmed(`Delete ${what}?`, "This cannot be undone. What it was made from stays.", "Delete it")))
      return;
    await call("POST /api/datasets/:name/delete", { name, expected: { id } });
    navigate(next);
  };
  return useMay("curator") ? (
    <Button text="Delete" class="bad" disabled={action.busy} onClick={() => action.run(remove)} />
  ) : null;
}
