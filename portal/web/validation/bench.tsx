import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf, PairgridError } from "../../../common/errors.js";
import { type Answer, call } from "../api.js";
import { recordUrl } from "../collections/rows.js";
import { useIsShown, useKeys, useMay } from "../hooks.js";
import { queryNumber, setQuery } from "../navigation.js";
import { Field, Form } from "../parts/form.js";
import { Badge, Facts, Keys, Meter } from "../parts/layout.js";
import { Thumbnail, thumbnailUrl } from "../parts/picture.js";
import { NeedsRole, Problem } from "../parts/states.js";
import { number, textOf } from "../text.js";
import { Companions } from "./companions.js";

type Queue = Answer<"GET /api/collections/:name/queue">;

const COMMON_PROBLEMS = ["wrong subject", "poor quality", "duplicate", "wrong metadata"];
const PICTURE_SIZE = 768;
const STRIP = { behind: 3, ahead: 11 };

interface Props {
  name: string;
  queue: Queue;
  columns: string[];
  /** Asks for the records after this one. */
  onEnd(this: void, last: number): void;
}

/** One record at a time. A verdict moves on at once; verdicts are saved in their order. */
export function Bench({ name, queue: { entries, total, subjectColumn }, columns, onEnd }: Props): JSX.Element {
  const mayValidate = useMay("validator");
  const isShown = useIsShown();
  const numbers = entries.map(({ record }) => Number(record.record));
  const at = Math.max(0, numbers.indexOf(queryNumber("record") ?? 0));
  const { record, suspect } = entries[at];
  const [verdicts, setVerdicts] = useState<Record<number, string | undefined>>({});
  const [failures, setFailures] = useState<Record<number, PairgridError | undefined>>({});
  const [isAsking, setAsking] = useState(false);
  const [isEnding, setEnding] = useState(false);
  const [unsaved, setUnsaved] = useState(0);
  const saving = useRef(Promise.resolve());
  /** Records whose last verdict was not saved, and which have not yet held up the end of the queue. */
  const lost = useRef(new Set<number>());

  const go = (place: number): void => {
    if (isEnding) return;
    setAsking(false);
    if (place < numbers.length) return setQuery({ record: numbers[Math.max(0, place)] }, { replace: true });
    const last = Math.max(queryNumber("after") ?? 0, ...numbers.filter((_, index) => !entries[index].suspect));
    // A failure stays on the page until it has been seen: the next step goes on.
    setEnding(true);
    void saving.current.then(() => {
      if (lost.current.size > 0) setEnding(false);
      else if (isShown()) onEnd(last);
      lost.current.clear();
    });
  };
  const decide = (problem?: string): void => {
    if (!mayValidate || isEnding) return;
    const id = numbers[at];
    setVerdicts((last) => ({ ...last, [id]: problem ? "problem" : "validated" }));
    setFailures((last) => ({ ...last, [id]: undefined }));
    setUnsaved((count) => count + 1);
    saving.current = saving.current.then(async () => {
      try {
        await call("POST /api/collections/:name/validate", { name, records: [id], problem });
        lost.current.delete(id);
      } catch (error) {
        const failure = new PairgridError(
          "failed",
          `${textOf(record.id)} was not saved: ${messageOf(error)}`,
          "Go back to it, and mark it again.",
        );
        setVerdicts((last) => ({ ...last, [id]: undefined }));
        setFailures((last) => ({ ...last, [id]: failure }));
        lost.current.add(id);
      } finally {
        setUnsaved((count) => count - 1);
      }
    });
    go(at + 1);
  };
  // A key that is held down must not pass records that nobody has seen.
  const once = (act: () => void) => (event: KeyboardEvent) => {
    if (!event.repeat) act();
  };
  useKeys({
    v: once(() => decide()),
    p: () => setAsking(mayValidate),
    arrowright: () => go(at + 1),
    arrowleft: () => go(at - 1),
    ...Object.fromEntries(COMMON_PROBLEMS.map((problem, index) => [index + 1, once(() => decide(problem))])),
  });
  useEffect(() => {
    for (const next of entries.slice(at + 1, at + 3))
      new Image().src = thumbnailUrl(next.record, PICTURE_SIZE) ?? "data:,";
  }, [at]);
  useEffect(() => {
    if (unsaved === 0) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [unsaved === 0]);

  const done = Object.values(verdicts).filter(Boolean).length;
  const first = Math.max(0, at - STRIP.behind);
  return (
    <>
      {Object.values(failures).map((error) => error && <Problem error={error} />)}
      <div class="strip">
        {entries.slice(first, first + STRIP.behind + STRIP.ahead).map((entry, index) => (
          <button
            type="button"
            key={numbers[first + index]}
            aria-label={textOf(entry.record.id)}
            aria-current={first + index === at}
            data-state={verdicts[numbers[first + index]] ?? (entry.suspect && "suspect")}
            onClick={() => go(first + index)}
          >
            <Thumbnail row={entry.record} />
          </button>
        ))}
        <div class="tally">
          <span role="status">
            <strong>{number(total - done)}</strong> to check{unsaved > 0 && ", saving…"}
          </span>
          <Meter share={done / total} label="Checked since the page was opened" />
        </div>
      </div>
      <div class="split">
        <section class="card large" aria-label="The record to check">
          <header>
            <h2>
              <a href={recordUrl(name, record)}>{textOf(record.id)}</a>
            </h2>
            <Badge state={verdicts[numbers[at]] ?? (suspect ? "suspect" : "unvalidated")} />
          </header>
          <Thumbnail row={record} size={PICTURE_SIZE} />
          {!mayValidate ? (
            <NeedsRole role="validator" to="mark records" />
          ) : isAsking ? (
            <div onKeyDown={(event) => event.key === "Escape" && setAsking(false)}>
              <Form submit="Mark" onSubmit={({ problem }) => (problem ? decide(problem) : undefined)}>
                <Field label="What is wrong? Enter marks it, Esc goes back." name="problem" required focused wide />
              </Form>
            </div>
          ) : (
            <div class="verdicts">
              <button type="button" class="good" onClick={() => decide()}>
                <kbd>V</kbd> Valid
              </button>
              <button type="button" class="bad" onClick={() => setAsking(true)}>
                <kbd>P</kbd> Problem…
              </button>
              {COMMON_PROBLEMS.map((problem, index) => (
                <button type="button" onClick={() => decide(problem)}>
                  <kbd>{index + 1}</kbd> {problem}
                </button>
              ))}
            </div>
          )}
          <Keys
            of={[
              ["→", "skip"],
              ["←", "go back and change"],
            ]}
          />
          <Facts
            of={[...columns.filter((column) => record[column] !== record.id), "batch"].map((column) => [
              column,
              textOf(record[column]),
            ])}
          />
        </section>
        <Companions name={name} record={record} suspect={suspect} subjectColumn={subjectColumn} verdicts={verdicts} />
      </div>
    </>
  );
}
