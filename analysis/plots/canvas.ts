import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";

/** The part of an element that the plots use. */
export interface SvgElement {
  outerHTML: string;
  setAttribute(name: string, value: string): void;
  append(child: SvgElement): void;
  remove(): void;
  querySelector(selector: string): SvgElement | null;
}

export interface Series {
  title: string;
  colour: string;
  dashes?: string;
}

export const WIDTH = 520;
export const FONT_SIZE = 13;
export const MARGIN = { left: 66, right: 22, top: 16, bottom: 50 };
const PLOT_HEIGHT = 420;
const LEGEND_LINE = 19;
const LONGEST_TITLE = 52;

/** Okabe and Ito's colours, which stay apart under the common colour blindnesses, less their yellow. */
export const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
/** Lines differ in pattern too, so that they can be told apart in grey. */
const DASHES = [undefined, "7,3", "2,2.5", "8,3,2,3"];

export function seriesAt(place: number, title: string): Series {
  return { title, colour: COLOURS[place % COLOURS.length], dashes: DASHES[place % DASHES.length] };
}

export function draw(options: Plot.PlotOptions): SvgElement {
  const { document } = parseHTML("<html></html>") as unknown as Pick<Plot.PlotOptions, "document">;
  const svg = Plot.plot({ ...options, document }) as unknown as SvgElement;
  // Presentation attributes alone, which every editor and converter reads.
  svg.querySelector("style")?.remove();
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  svg.setAttribute("font-family", "Helvetica, Arial, sans-serif");
  svg.setAttribute("font-size", String(FONT_SIZE));
  svg.setAttribute("color", "black");
  return svg;
}

/** A framed chart with named axes, and its legend below, where it can hide no curve. */
export function chart(options: {
  x: Plot.ScaleOptions;
  y: Plot.ScaleOptions;
  marks: Plot.Markish[];
  legend: Series[];
}): string {
  const { x, y, marks, legend } = options;
  const axis = { labelAnchor: "center", labelArrow: "none", grid: true } as const;
  const entries = legend.map(({ title, colour, dashes }, place) => {
    const at = { frameAnchor: "bottom-left", dy: MARGIN.bottom + 14 + place * LEGEND_LINE } as const;
    const swatch = { anchor: "start", rotate: 90, length: 34, stroke: colour, strokeDasharray: dashes } as const;
    return [
      Plot.vector([0], { ...at, ...swatch, shape: LINE, strokeWidth: 2.5, strokeLinecap: "butt" }),
      Plot.text([plainText(title)], { ...at, dx: 42, lineAnchor: "middle" }),
    ];
  });
  const below = legend.length * LEGEND_LINE + 10;
  return draw({
    width: WIDTH,
    height: PLOT_HEIGHT + below,
    marginLeft: MARGIN.left,
    marginRight: MARGIN.right,
    marginTop: MARGIN.top,
    marginBottom: MARGIN.bottom + below,
    x: { ...axis, labelOffset: 42, ...x },
    y: { ...axis, labelOffset: 60, ...y },
    marks: [Plot.frame(), ...marks, ...entries],
  }).outerHTML;
}

const LINE: Plot.VectorShapeImplementation = {
  draw(context, length) {
    context.moveTo(0, 0);
    context.lineTo(0, -length);
  },
};

/** One short line, without the characters that XML forbids. */
export function plainText(text: string): string {
  const letters = Array.from(text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " "));
  return letters.length > LONGEST_TITLE ? `${letters.slice(0, LONGEST_TITLE - 1).join("")}…` : letters.join("");
}
