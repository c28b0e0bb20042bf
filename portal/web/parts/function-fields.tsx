import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api.js";
import { useAction, useMay } from "../hooks.js";
import { Choice, Field, type Values } from "./form.js";
import { Outcome } from "./states.js";

export interface OfferedFunction {
  name: string;
  description: string;
  params: { name: string; hint?: string }[];
}

interface Props {
  builtins: OfferedFunction[];
  purpose: "compare" | "transform";
  /** More fields, for a function of one's own. */
  own?: JSX.Element;
}

const PARAM = "param:";

/** A built-in with its parameters or, for an admin, an uploaded function. */
export function FunctionFields({ builtins, purpose, own }: Props): JSX.Element {
  const [chosen, choose] = useState(builtins[0].name);
  const [uploaded, setUploaded] = useState<string>();
  const upload = useAction();
  const builtin = builtins.find(({ name }) => name === chosen);
  const options = [...builtins.map(({ name }) => name), ...(useMay("admin") ? [["", "my own…"] as const] : [])];
  const send = (file: File | undefined): void =>
    upload.run(async () => {
      if (file) setUploaded((await call("POST /api/functions", { fileName: file.name, purpose }, { file })).using);
    });
  return (
    <>
      <Choice label="Function" name="builtin" options={options} value={chosen} onChange={choose} />
      {builtin ? (
        <div class="row" key={chosen}>
          <small class="line">{builtin.description}</small>
          {builtin.params.map(({ name, hint }) => (
            <Field label={name} name={PARAM + name} hint={hint} />
          ))}
        </div>
      ) : (
        <>
          <label class="field">
            <span>Upload a Python file, a module or a program</span>
            <input type="file" onChange={(event) => send(event.currentTarget.files?.[0])} />
          </label>
          <Outcome of={upload} />
          <Field label="What to run" name="using" initial={uploaded} hint="As --using takes it." required wide />
          {own}
        </>
      )}
    </>
  );
}

export function functionOf(values: Values): { using: string; params: Record<string, string> } {
  const params = Object.entries(values).flatMap(([key, value]) =>
    key.startsWith(PARAM) ? [[key.slice(PARAM.length), value]] : [],
  );
  return { using: values.builtin ?? values.using ?? "", params: Object.fromEntries(params) };
}
