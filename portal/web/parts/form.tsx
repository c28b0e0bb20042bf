import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../hooks.js";
import { Outcome } from "./states.js";

/** By the fields' names. One that was left blank is absent. */
export type Values = Record<string, string | undefined>;

interface FormProps {
  submit: string;
  stacked?: boolean;
  /** May return what to say of its success. */
  onSubmit(this: void, values: Values): Promise<string | void> | void;
  children?: ComponentChildren;
}

export function Form({ submit, stacked, onSubmit, children }: FormProps): JSX.Element {
  const action = useAction();
  return (
    <form
      class={stacked ? "stacked" : "inline"}
      onSubmit={(event) => {
        event.preventDefault();
        const given = [...new FormData(event.currentTarget)].flatMap(([name, value]) =>
          typeof value === "string" && value.trim() !== "" ? [[name, value.trim()]] : [],
        );
        action.run(async () => onSubmit(Object.fromEntries(given)));
      }}
    >
      {children}
      <button type="submit" class={stacked ? "primary" : undefined} disabled={action.busy} aria-busy={action.busy}>
        {submit}
      </button>
      <Outcome of={action} />
    </form>
  );
}

interface FieldProps {
  label: string;
  name: string;
  initial?: string | null;
  hint?: string;
  placeholder?: string;
  type?: "password" | "number";
  required?: boolean;
  focused?: boolean;
  wide?: boolean;
  suggestions?: string[];
}

export function Field({ label, name, initial, hint, focused, wide, suggestions, ...rest }: FieldProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = initial ?? "";
  }, [initial]);
  useLayoutEffect(() => {
    if (focused) input.current?.focus();
  }, []);
  const list = suggestions && `suggestions-${name}`;
  return (
    <div class={wide ? "field wide" : "field"}>
      <label>
        <span>{label}</span>
        <input
          {...(rest as object)}
          ref={input}
          name={name}
          list={list}
          step="any"
          autocomplete="off"
          spellcheck={false}
        />
      </label>
      {hint && <small>{hint}</small>}
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((value) => (
            <option value={value} />
          ))}
        </datalist>
      )}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  name?: string;
  options: readonly (string | readonly [value: string, text: string])[];
  /** Without it, the choice keeps its own state. */
  value?: string;
  onChange?(this: void, value: string): void;
}

export function Choice({ label, name, options, value, onChange }: ChoiceProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select name={name} aria-label={label} value={value} onChange={(event) => onChange?.(event.currentTarget.value)}>
        {options.map((option) => {
          const [key, text] = typeof option === "string" ? [option, option] : option;
          return (
            <option key={key} value={key}>
              {text}
            </option>
          );
        })}
      </select>
    </label>
  );
}

export function numberOf(text: string | undefined): number | undefined {
  return text === undefined ? undefined : Number(text);
}
