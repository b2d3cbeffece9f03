// What all charts share. uPlot is a global: its package ships no module.

import { h } from "../lib/dom.js";

export const axis = (label, more) => ({
  label,
  stroke: "#55636e",
  font: "12px system-ui, sans-serif",
  labelFont: "12px system-ui, sans-serif",
  labelSize: 18,
  grid: { stroke: "#e9edf0", width: 1 },
  ticks: { show: false },
  ...more,
});

/** A box that keeps its chart as wide as itself. A new `shape` builds the chart afresh. */
export function chartBox(name, height, signal) {
  const element = h("div", { class: "chart", role: "img", "aria-label": name });
  let [chart, drawn] = [null, null];
  const size = () => ({ width: element.clientWidth || 300, height });
  const observer = new ResizeObserver(() => requestAnimationFrame(() => chart?.setSize(size())));
  observer.observe(element);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    chart?.destroy();
    chart = null;
  });

  function draw(shape, options, data) {
    if (signal.aborted) return;
    if (shape === drawn) return chart.setData(data);
    chart?.destroy();
    [chart, drawn] = [
      new uPlot({ ...size(), padding: [8, 12, 0, 0], ...options }, data, element),
      shape,
    ];
  }
  return { element, draw };
}
