import type { JSX } from "preact";
import { call, type Input, withQuery } from "../api.js";
import { useIsShown, useMay } from "../hooks.js";
import { navigate, to } from "../navigation.js";
import { Field, Form, type Values } from "../parts/form.js";

export function SaveSet({ of }: { of: Omit<Input<"POST /api/sets">, "name"> }): JSX.Element | null {
  const isShown = useIsShown();
  const save = async ({ name = "" }: Values): Promise<void> => {
    const { excluded } = await call("POST /api/sets", { ...of, name });
    if (isShown()) navigate(withQuery(to("collections", name), { "left-out": excluded || null }));
  };
  return useMay("validator") ? (
    <Form submit="Save set" onSubmit={save}>
      <Field label="Save these as" name="name" placeholder="a name" required />
    </Form>
  ) : null;
}
