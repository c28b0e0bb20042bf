import type { ComponentChildren, JSX } from "preact";
import { SCORES } from "../../../common/cells.js";
import type { AnswerSummary, ViewOptions } from "../../../index.js";
import { urlOf, withQuery } from "../api.js";
import { useAction, useApi, useIsShown, useMay } from "../hooks.js";
import { changed, query, setQuery, to } from "../navigation.js";
import { ButtonLink } from "../parts/buttons.js";
import { DeleteDataset } from "../parts/delete.js";
import { Choice, Field, Form, numberOf, type Values } from "../parts/form.js";
import { Card } from "../parts/layout.js";
import { Loaded, Outcome } from "../parts/states.js";
import { Tasks } from "../parts/tasks.js";
import { textOf } from "../text.js";
import type { Matrix } from "./standing.js";

const WORDS = {
  clusters: { none: "No clusters have been made of it.", submit: "Cluster", file: "Table", action: "cluster" },
  tree: { none: "No tree has been built of it.", submit: "Build a tree", file: "Newick", action: "build tree" },
};

export function describeAnswer({ name, settings }: AnswerSummary): string {
  const { method, threshold } = settings as Record<string, unknown>;
  return `${textOf(method)}${threshold === undefined ? "" : ` at ${textOf(threshold)}`} (${name})`;
}

interface Props {
  matrix: Matrix;
  kind: AnswerSummary["kind"];
  /** Those of the method. How the cells are read is asked here. */
  fields: ComponentChildren;
  make(this: void, values: Values, view: Omit<ViewOptions, "where">): Promise<{ name: string }>;
  children(this: void, answer: string): ComponentChildren;
}

/** The stored clusters or trees of a matrix, one of them open, and the form that makes another. */
export function Answers({ matrix, kind, fields, make, children }: Props): JSX.Element {
  const { name } = matrix;
  const words = WORDS[kind];
  const all = useApi("GET /api/matrices/:name/answers", { name });
  const [action, isShown] = [useAction(), useIsShown()];
  const open = (answer?: string): Record<string, unknown> => ({ answer, cluster: null, offset: null });
  const submit = async (values: Values): Promise<void> => {
    const made = await make(values, {
      value: query().get("value") ?? matrix.values?.[0],
      score: values.score as ViewOptions["score"],
      asDistance: values.asDistance,
      symmetrise: values.symmetrise as ViewOptions["symmetrise"],
      fill: numberOf(values.fill),
    });
    if (isShown()) setQuery(open(made.name));
  };
  return (
    <>
      {useMay("curator") && (
        <div class="card">
          <Form submit={words.submit} onSubmit={submit}>
            {fields}
            <Choice label="Read the score as" name="score" options={[["", "the run said"], ...SCORES]} />
            <Field label="As a distance" name="asDistance" placeholder="such as 1 - x / 100" />
            {!matrix.symmetric && (
              <Choice
                label="Of a pair's two values"
                name="symmetrise"
                options={[["", "not stated"], "mean", "min", "max"]}
              />
            )}
            <Field label="Where there is no value" name="fill" type="number" />
          </Form>
          <Tasks actions={[words.action]} />
        </div>
      )}
      <Outcome of={action} />
      <Loaded of={{ ...all, data: all.data?.filter((each) => each.kind === kind) }} empty={words.none}>
        {(answers) => {
          const answer = query().get("answer") ?? answers[0].name;
          const dataset = answers.find((each) => each.name === answer);
          const tools = (
            <>
              <Choice
                label="Made by"
                options={answers.map((each) => [each.name, describeAnswer(each)] as const)}
                value={answer}
                onChange={(chosen) => setQuery(open(chosen))}
              />
              <ButtonLink
                text="Heat map in this order"
                href={withQuery(to("matrices", name), { view: "map", order: answer, value: query().get("value") })}
              />
              <ButtonLink
                text={words.file}
                download
                href={urlOf("GET /api/matrices/:name/answers/:answer/download", { name, answer })}
              />
              {dataset && (
                <DeleteDataset
                  dataset={dataset}
                  what={`the ${kind} ${answer}`}
                  next={changed(open())}
                  action={action}
                />
              )}
            </>
          );
          return (
            <Card title={answer} tools={tools}>
              {children(answer)}
            </Card>
          );
        }}
      </Loaded>
    </>
  );
}
