import type { JSX } from "preact";
import { withQuery } from "../api.js";
import { useAction, useApi } from "../hooks.js";
import { query, setQuery, to } from "../navigation.js";
import { ButtonLink } from "../parts/buttons.js";
import { DeleteDataset } from "../parts/delete.js";
import { Choice } from "../parts/form.js";
import { Heading } from "../parts/layout.js";
import { Loaded, Outcome } from "../parts/states.js";
import { formatCount } from "../text.js";
import { ClustersView } from "./clusters.js";
import { MapView } from "./map.js";
import { NeighboursView } from "./neighbours.js";
import { Caveats, type Matrix, stateOf } from "./standing.js";
import { TreeView } from "./tree.js";

const VIEWS = [
  { view: "map", text: "Heat map", View: MapView },
  { view: "items", text: "Neighbours", View: NeighboursView },
  { view: "clusters", text: "Clusters", View: ClustersView, ofOneSet: true },
  { view: "tree", text: "Tree", View: TreeView, ofOneSet: true },
];

export function MatrixPage({ name }: { name: string }): JSX.Element {
  const matrix = useApi("GET /api/runs/:name", { name });
  const action = useAction();
  return (
    <>
      <Heading title={name} up={["Matrices", "/matrices"]} badge={matrix.data && stateOf(matrix.data)}>
        <ButtonLink text="Quality" href={withQuery("/quality", { matrix: name })} />
        <ButtonLink text="Lineage" href={to("lineage", name)} />
        <ButtonLink text="Run" href={to("runs", name)} />
        {matrix.data && (
          <DeleteDataset
            dataset={matrix.data}
            what={`the matrix ${name}, with its ${formatCount(matrix.data.cells.value, "value")}`}
            next="/matrices"
            action={action}
          />
        )}
      </Heading>
      <Outcome of={action} />
      <Loaded of={matrix}>{(loaded) => <Views matrix={loaded} />}</Loaded>
    </>
  );
}

function Views({ matrix }: { matrix: Matrix }): JSX.Element {
  const { name, self, filter, wanted, values = [] } = matrix;
  const views = VIEWS.filter(({ ofOneSet }) => self || !ofOneSet);
  // The map of a few kept pairs is nearly all blank.
  const isSparse = (filter !== undefined || wanted === "list") && !query().has("row") && !query().has("rows");
  const shown = views.find(({ view }) => view === query().get("view")) ?? views[isSparse ? 1 : 0];
  const value = query().get("value");
  return (
    <>
      <Caveats of={matrix} />
      <div class="actions tabs">
        {views.map(({ view, text }) => (
          <ButtonLink
            text={text}
            aria-current={view === shown.view}
            href={withQuery(to("matrices", name), { view, value })}
          />
        ))}
        {values.length > 1 && (
          <Choice
            label="Value"
            name="value"
            options={values}
            value={value ?? values[0]}
            onChange={(chosen) => setQuery({ value: chosen })}
          />
        )}
      </div>
      <shown.View matrix={matrix} />
    </>
  );
}
