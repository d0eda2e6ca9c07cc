// Draws a `ChartView` with Observable Plot. Series differ in dash or symbol as well as colour.

import { dot, line, plot, ruleY, text } from "@observablehq/plot";

const DASHES = ["", "9 4", "2 4", "12 3 2 3", "5 5"];
/** @type {import("@observablehq/plot").SymbolType[]} */
const SYMBOLS = ["circle", "square", "triangle", "diamond", "star"];

/**
 * Styles: "mark" is a labelled point, "beads" a line with a dot at each point, and "trail" a line
 * with a dot at its last point. @param {any} series @param {number} i @param {any[]} points
 */
function createMarks({ style, name }, i, points) {
  const colour = style === "dashed" ? "var(--muted)" : `var(--series-${i % 5})`;
  const symbol = { fill: colour, symbol: SYMBOLS[i % 5], stroke: "var(--surface)" };
  if (style === "dots") return [dot(points, { ...symbol, r: 5, fillOpacity: 0.85 })];
  if (style === "mark") {
    const label = { fill: "var(--text)", stroke: "var(--surface)", strokeWidth: 4 };
    return [
      dot(points, { r: 9, stroke: "var(--text)", strokeWidth: 2.5 }),
      text(points, { ...label, text: () => name, dy: -20, fontWeight: 600 }),
    ];
  }
  const dash = style === "dashed" ? "3 4" : DASHES[i % 5];
  const stroke = { stroke: colour, strokeWidth: style === "dashed" ? 2 : 3 };
  if (style === "beads") {
    return [line(points, { ...stroke, strokeWidth: 1.5 }), dot(points, { ...symbol, r: 5 })];
  }
  if (style !== "trail") return [line(points, { ...stroke, strokeDasharray: dash })];
  return [
    line(points, { ...stroke, strokeWidth: 1.5 }),
    dot(points.slice(-1), { ...symbol, r: 7 }),
  ];
}

/** Cached by style and index, because a slider redraws the chart often. @type {Map<string, Node>} */
const legendIcons = new Map();

/** @param {any} series @param {number} i */
function createLegendItem(series, i) {
  const points = series.style === "dots" ? [[0.5, 0]] : [[0, 0], [0.9, 0]];
  const key = series.style + i;
  const icon = legendIcons.get(key) ??
    plot({
      width: 36,
      height: 18,
      margin: 3,
      axis: null,
      x: { domain: [0, 1.1] },
      marks: createMarks(series, i, points),
    });
  legendIcons.set(key, icon);
  const item = document.createElement("span");
  item.append(icon.cloneNode(true), series.name);
  return item;
}

/** Returns a wider domain if `values` span too little for readable ticks. @param {number[]} values */
function widenDomain(values) {
  const low = Math.min(...values), high = Math.max(...values);
  return high - low < 0.4 ? [Math.floor(low), Math.floor(high) + 1] : undefined;
}

/** Returns the chart and its legend. @param {any} chart @param {number} width @param {typeof import("../shim/language.js").formatNumber} formatNumber */
export function createChart(chart, width, formatNumber) {
  /** @type {any[]} */
  const allSeries = chart.series;
  const legend = Object.assign(document.createElement("div"), { className: "legend" });
  legend.append(
    ...allSeries.flatMap((series, i) =>
      series.style === "mark" || !series.points.length ? [] : [createLegendItem(series, i)]
    ),
  );
  const [xs, ys] = [0, 1].map((axis) =>
    allSeries.flatMap((series) => series.points.map((/** @type {number[]} */ point) => point[axis]))
  );
  const crossesZero = Math.min(...ys) < 0 && Math.max(...ys) > 0;
  const scale = parseFloat(getComputedStyle(document.documentElement).fontSize) / 16;
  return [
    plot({
      width,
      height: (chart.height ?? 260) * scale,
      marginTop: 32 * scale,
      marginBottom: 44 * scale,
      marginLeft: 46 * scale,
      marginRight: 28,
      style: { fontSize: `${13 * scale}px`, fontFamily: "inherit", overflow: "visible" },
      x: {
        label: chart.x,
        domain: chart.xDomain ?? widenDomain(xs),
        insetLeft: 14,
        type: chart.xType,
        tickFormat: (x) => formatNumber(x),
        ticks: chart.xTicks ?? width / 90 / scale,
        labelAnchor: "center",
        labelArrow: "none",
      },
      y: {
        label: chart.y,
        domain: chart.yDomain ?? (chart.percent ? undefined : widenDomain(ys)),
        insetTop: 14,
        grid: true,
        nice: true,
        ticks: 5,
        tickFormat: (y) => formatNumber(y, chart.percent ? { style: "percent" } : {}),
        labelArrow: "none",
      },
      marks: [
        crossesZero ? ruleY([0], { strokeOpacity: 0.4 }) : null,
        ...allSeries.flatMap((series, i) => createMarks(series, i, series.points)),
      ],
    }),
    legend,
  ];
}
