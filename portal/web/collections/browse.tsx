import type { JSX } from "preact";
import { verdictOfSet } from "../../verdicts.js";
import { type Answer, withQuery } from "../api.js";
import { type Resource, useAction, useApi, useMay } from "../hooks.js";
import { changed, query, queryNumber, to } from "../navigation.js";
import { ButtonLink } from "../parts/buttons.js";
import { DeleteDataset } from "../parts/delete.js";
import { Heading } from "../parts/layout.js";
import { usePicturesShown } from "../parts/picture.js";
import { Empty, Judged, Loaded, Outcome } from "../parts/states.js";
import { formatCount, textOf, when } from "../text.js";
import { Filters, selection } from "./filters.js";
import { Gallery, Pager, paging, RowTable } from "./rows.js";
import { SaveSet } from "./save-set.js";

type Source = Answer<"GET /api/collections/:name">;

export function Browse({ name }: { name: string }): JSX.Element {
  const source = useApi("GET /api/collections/:name", { name });
  const page = useApi("POST /api/query", { name, ...selection(), ...paging() });
  const { collection, set } = source.data ?? {};
  const action = useAction();
  const mayCompute = useMay("curator") && (collection?.hasFiles || set);
  return (
    <>
      <Heading
        title={name}
        up={["Collections", "/collections"]}
        badge={(collection ?? set)?.restricted ? "restricted" : undefined}
      >
        {collection && <ButtonLink text="Validate" href={to("validation", name)} />}
        {collection && <ButtonLink text="Curate" href={to("curation", name)} />}
        {set && <ButtonLink text="Lineage" href={to("lineage", name)} />}
        {mayCompute && <ButtonLink text="Transform" href={to("collections", name, "transform")} />}
        {mayCompute && <ButtonLink text="Compare all pairs" href={withQuery("/start", { a: name })} />}
        {set && (
          <DeleteDataset
            dataset={set}
            what={`the set ${name}, with its ${formatCount(set.members, "member")}`}
            next="/collections"
            action={action}
          />
        )}
      </Heading>
      <Outcome of={action} />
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
  // Counting reads every record, and would take the cores from the pictures.
  const mayCount = usePicturesShown(page.data !== undefined);
  const counted = useApi("POST /api/query", mayCount && { name, ...selection(), limit: 0, count: true });
  const own = (collection ?? set)?.columns.map((column) => column.name) ?? [];
  const columns = [
    ...new Set([
      collection?.subjectColumn ?? "id",
      ...own,
      "id",
      ...(collection ? ["state", "batch", "validated_by"] : []),
    ]),
  ];
  const home = collection?.name;
  const caption = collection?.subjectColumn ?? own.find((column) => column.startsWith("subject"));
  const hasFiles = collection?.hasFiles ?? page.data?.rows.some(({ sha256 }) => sha256) ?? true;
  const isTable = query().get("view") === "table" || !hasFiles;
  const [leftOut, repeats] = [queryNumber("left-out"), queryNumber("repeats")];
  return (
    <>
      {set && (
        <p class="muted">
          A saved set of {formatCount(set.members, "member")}, made {when(set.createdAt)}. It never changes.{" "}
          <code>{textOf(set.recipe.query ?? set.recipe.using)}</code>
        </p>
      )}
      {set && set.failed > 0 && <Judged {...verdictOfSet(set)} />}
      {repeats && (
        <p class="notice">
          {formatCount(repeats, "row")} of the query named a record again, or none, and gave no member.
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
            <ButtonLink text="Pictures" aria-current={!isTable} href={changed({ view: null })} />
            <ButtonLink text="Table" aria-current={isTable} href={changed({ view: "table" })} />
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
            <Gallery rows={loaded.rows} collection={home} captions={[caption]} />
          )
        }
      </Loaded>
    </>
  );
}
