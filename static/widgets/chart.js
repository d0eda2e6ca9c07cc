// The chart widget. It loads the plotting library when the first chart is displayed.

import { importLibrary } from "../shim/assets.js";
import { formatNumber } from "../shim/language.js";

/** @type {WeakMap<Element, any>} */
const chartViews = new WeakMap();

/** @param {Element} element */
async function drawChart(element) {
  // If the library fails to load, the chart's data table is the fallback.
  const library = await importLibrary("plot").catch(() => null);
  element.classList.toggle("plot-failed", !library);
  const width = element.clientWidth;
  if (!library || !width) return;
  element.replaceChildren(...library.createChart(chartViews.get(element), width, formatNumber));
}

/** @type {WeakMap<Element, number>} */
const widths = new WeakMap();
const resizeObserver = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (widths.get(target) === target.clientWidth) continue;
    widths.set(target, target.clientWidth);
    requestAnimationFrame(() => drawChart(target));
  }
});

/** @type {import("../shim/bind.js").Widget} */
export function renderChart(element, view) {
  const isObserved = chartViews.has(element);
  chartViews.set(element, view);
  // The observer's initial callback does the first render.
  isObserved ? drawChart(element) : resizeObserver.observe(element);
}
