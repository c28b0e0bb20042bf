import type { JSX } from "preact";
import { changed, query } from "../navigation.js";

const PAGE = 100;

/** Pages through a log whose newest entries come first. */
export function Older({ entries = [] }: { entries?: { id: number }[] }): JSX.Element {
  return (
    <>
      {query().has("before") && <a href={changed({ before: null })}>Newest</a>}
      {entries.length === PAGE && <a href={changed({ before: entries[PAGE - 1].id })}>Older</a>}
    </>
  );
}
