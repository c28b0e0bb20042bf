import type { JSX } from "preact";
import { type Answer, withQuery } from "../api.js";
import { type Resource, useApi, useMay } from "../hooks.js";
import { changed, query, queryNumber, to } from "../navigation.js";
import { Heading } from "../parts/layout.js";
import { Empty, Loaded } from "../parts/states.js";
import { formatCount, textOf, when } from "../text.js";
import { Filters, selection } from "./filters.js";
import { Gallery, Pager, paging, RowTable } from "./rows.js";
import { SaveSet } from "./save-set.js";

type Source = Answer<"GET /api/collections/:name">;

export function Browse({ name }: { name: string }): JSX.Element {
  const source = useApi("GET /api/collections/:name", { name });
  const page = useApi("POST /api/query", { name, ...selection(), ...paging() });
  const { collection, set } = source.data ?? {};
  const mayCompute = useMay("curator") && (collection?.hasFiles || set);
  const link = (text: string, url: string): JSX.Element => (
    <a class="button" href={url}>
      {text}
    </a>
  );
  return (
    <>
      <Heading
        title={name}
        up={["Collections", "/collections"]}
        badge={(collection ?? set)?.restricted ? "restricted" : undefined}
      >
        {collection && link("Validate", to("validation", name))}
        {collection && link("Curate", to("curation", name))}
        {set && link("Lineage", to("lineage", name))}
        {mayCompute && link("Transform", to("collections", name, "transform"))}
        {mayCompute && link("Compare all pairs", withQuery("/start", { a: name }))}
      </Heading>
      <Loaded of={source}>{(loaded) => <Contents name={name} source={loaded} page={page} />}</Loaded>
    </>
  );
}

interface ContentsProps {
  name: string;
  source: Source;
  page: Resource<Answer<"POST /api/query">>;
}

function Contents({ name, source: { collection, set }, page }: ContentsProps): JSX.Element {
  const counted = useApi("POST /api/query", page.data !== undefined && { name, ...selection(), limit: 0, count: true });
  const own = (collection ?? set)?.columns.map((column) => column.name) ?? [];
  const columns = [
    ...new Set([
      collection?.subjectColumn ?? "id",
      ...own,
      "id",
      ...(collection ? ["state", "batch", "validated_by"] : []),
    ]),
  ];
  const home = collection?.name ?? (set?.collections.length === 1 ? set.collections[0] : undefined);
  const caption = collection?.subjectColumn ?? own.find((column) => column.startsWith("subject"));
  const hasFiles = collection?.hasFiles ?? page.data?.rows.some(({ sha256 }) => sha256) ?? true;
  const isTable = query().get("view") === "table" || !hasFiles;
  const leftOut = queryNumber("left-out");
  return (
    <>
      {set && (
        <p class="muted">
          A saved set of {formatCount(set.members, "member")}, made {when(set.createdAt)}. It never changes.{" "}
          <code>{textOf(set.recipe.query ?? set.recipe.using)}</code>
        </p>
      )}
      {leftOut && <p class="notice">{formatCount(leftOut, "record")} marked as a problem stayed out of it.</p>}
      <div class="card">
        <Filters columns={columns} />
      </div>
      <div class="toolbar">
        <SaveSet of={{ from: name, ...selection() }} />
        {hasFiles && (
          <div class="actions">
            <a class="button" aria-current={!isTable} href={changed({ view: null })}>
              Pictures
            </a>
            <a class="button" aria-current={isTable} href={changed({ view: "table" })}>
              Table
            </a>
          </div>
        )}
        {page.data && <Pager shown={page.data.rows.length} total={counted.data?.total} />}
      </div>
      <Loaded of={page}>
        {(loaded) =>
          loaded.rows.length === 0 ? (
            <Empty>No record matches.</Empty>
          ) : isTable ? (
            <RowTable page={loaded} collection={home} />
          ) : (
            <Gallery rows={loaded.rows} collection={home} caption={caption} />
          )
        }
      </Loaded>
    </>
  );
}
