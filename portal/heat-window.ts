import { type HeatMap, type HeatMapOptions, heatMap, heatMapImage, matrixAxes, type Workspace } from "../index.js";

/** Windows up to this many cells a side come with their values and ids. */
const READABLE_SIDE = 32;
const SHADES = 256;

export interface HeatWindow
  extends Pick<HeatMap, "score" | "rows" | "columns" | "width" | "height" | "range" | "sampled"> {
  /** PNGs as `data:` URLs: the window, and its colours from the least value to the greatest. */
  image: string;
  scale: string;
  /** `values` is row-major, and null where there is no finite value. */
  cells?: { rowIds: string[]; columnIds: string[]; values: (number | null)[] };
}

export async function heatWindow(workspace: Workspace, name: string, options: HeatMapOptions): Promise<HeatWindow> {
  const map = await heatMap(workspace, { ...options, matrix: name });
  const { score, rows, columns, width, height, range, sampled } = map;
  const [image, scale] = await Promise.all([paint(map), paintScale(score)]);
  const window = { score, rows, columns, width, height, range, sampled, image, scale };
  const isWhole = height === rows[1] - rows[0] && width === columns[1] - columns[0];
  if (!isWhole || Math.max(width, height) > READABLE_SIDE) return window;
  const axes = await matrixAxes(workspace, { name });
  const values = Array.from(map.values, (value) => (Number.isFinite(value) ? value : null));
  return { ...window, cells: { rowIds: axes.rows.slice(...rows), columnIds: axes.columns.slice(...columns), values } };
}

export async function loadPainter(): Promise<void> {
  await paintScale("distance");
}

function paintScale(score: HeatMap["score"]): Promise<string> {
  const frame = { width: SHADES, height: 1, sampled: false, rowPlaces: [], columnPlaces: [] };
  const values = Float64Array.from({ length: SHADES }, (_, shade) => shade);
  return paint({ ...frame, score, rows: [0, 1], columns: [0, SHADES], values, range: [0, SHADES - 1] });
}

async function paint(map: HeatMap): Promise<string> {
  return `data:image/png;base64,${(await heatMapImage(map)).toString("base64")}`;
}
