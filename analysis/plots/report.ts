import escapeHtml from "escape-html";
import type { QualitySummary, TextTable } from "../quality/tables.js";
import type { Figure } from "./index.js";

const STYLE = `
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #1a1a1a; background: white; max-width: 1120px; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 0.25em 1.5em 0.25em 0; border-bottom: 1px solid #ddd; white-space: pre-wrap; overflow-wrap: anywhere }
th { border-bottom-color: #1a1a1a }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 480px), 1fr)); gap: 2em }
figure { margin: 0; break-inside: avoid }
figcaption { font-weight: bold }
img { max-width: 100% }
`;

/** One page that needs no other file and runs no script. */
export function reportPage(title: string, summary: QualitySummary, figures: Figure[], origin: TextTable): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
${element("title", title)}
<style>${STYLE}</style>
</head>
<body>
${element("h1", title)}
${summary.tables.map(table).join("\n")}
${summary.notes.map((note) => element("p", note)).join("\n")}
<h2>Figures</h2>
<div class="figures">
${figures.map(figure).join("\n")}
</div>
${table(origin)}
</body>
</html>
`;
}

function element(tag: string, text: string): string {
  return `<${tag}>${escapeHtml(text)}</${tag}>`;
}

function table({ title, header, rows }: TextTable): string {
  const row = (tag: string, cells: string[]): string => `<tr>${cells.map((cell) => element(tag, cell)).join("")}</tr>`;
  const lines = [row("th", header), ...rows.map((cells) => row("td", cells))];
  return `${title && element("h2", title)}<table>\n${lines.join("\n")}\n</table>`;
}

function figure({ caption, svg }: Figure): string {
  const source = `data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`;
  return `<figure>${element("figcaption", caption)}<img alt="${escapeHtml(caption)}" src="${source}"></figure>`;
}
