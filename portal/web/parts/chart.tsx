import type { PlotOptions } from "@observablehq/plot";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { TelemetrySeries } from "../../../index.js";
import { Empty, Problem } from "./states.js";

type Library = typeof import("./plot.js");

/** `data` is whatever the chart shows: it is drawn again when that changes. */
export function Chart(props: { label: string; data: unknown; draw(plot: Library): PlotOptions }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    import("./plot.js")
      .then((Plot) => {
        const options = { width: holder.current?.clientWidth, style: "font: 12px system-ui", ...props.draw(Plot) };
        holder.current?.replaceChildren(Plot.plot({ ...options, ariaLabel: props.label }));
      })
      .catch(setError);
  }, [props.data]);
  return error ? <Problem error={error} /> : <div class="chart" ref={holder} />;
}

interface TimeChartProps {
  label: string;
  series: TelemetrySeries[];
  /** The fields to draw, with their names in the legend. By default all. */
  fields?: Record<string, string>;
  /** The values are counts, each of which holds until the next. */
  stepped?: boolean;
}

export function TimeChart({ label, series, fields, stepped }: TimeChartProps): JSX.Element {
  const points = series
    .filter(({ field }) => !fields || field in fields)
    .flatMap(({ source, field, points: all }) =>
      all
        .filter(({ value }) => typeof value === "number" || typeof value === "boolean")
        .map(({ time, value }) => ({
          time: new Date(time),
          value: Number(value),
          name: fields?.[field] ?? `${source} ${field}`,
        })),
    );
  if (points.length === 0) return <Empty>No numbers have been recorded.</Empty>;
  const most = points.reduce((high, { value }) => Math.max(high, value), 0);
  const position = { x: "time", y: "value", stroke: "name" };
  return (
    <Chart
      label={label}
      data={series}
      draw={(Plot) => ({
        height: 190,
        marginLeft: 46,
        x: { type: "time", label: null, ticks: 5 },
        y: {
          grid: true,
          zero: true,
          label: null,
          ticks: stepped && most <= 4 ? [0, 1, 2, 3, 4].slice(0, Math.floor(most) + 1) : 4,
          tickFormat: most >= 1e4 ? "~s" : stepped ? ",d" : undefined,
        },
        color: { legend: true, domain: fields && Object.values(fields) },
        marks: [
          Plot.line(points, { ...position, curve: stepped ? "step-after" : "linear", strokeWidth: 2, tip: true }),
          points.length < 60 ? Plot.dot(points, { ...position, r: 1.5 }) : null,
        ],
      })}
    />
  );
}
