// A run's curves, stored or live.

import { get } from "../lib/api.js";
import { card, hint } from "../lib/dom.js";
import { axis, chartBox } from "./chart.js";

const COLOURS =
  "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #6741d9 #343a40 #82c91e #8c510a".split(" ");
const DASHES = [[], [7, 4]];
const RECORDING = ["baseline", "sample", "grading", "cleaning"];

export function curvesChart(signal, least_s = 0) {
  const box = chartBox("Each channel's change from its baseline, over time", 260, signal);
  let shown = null;

  function shadeSample({ ctx, bbox, valToPos }) {
    if (!shown.sample_s) return;
    const [from, to] = shown.sample_s.map((time) => valToPos(time, "x", true));
    ctx.save();
    ctx.fillStyle = "#e6f4f6";
    ctx.fillRect(from, bbox.top, to - from, bbox.height);
    ctx.restore();
  }

  function draw(plot) {
    shown = plot;
    const series = plot.channels.map((label, i) => ({
      label,
      stroke: COLOURS[i % COLOURS.length],
      dash: DASHES[Math.floor(i / COLOURS.length) % DASHES.length],
      width: 1.75,
      points: { show: false },
    }));
    const options = {
      series: [{}, ...series],
      scales: {
        x: { time: false, range: (_, low, high) => [low, Math.max(high, least_s)] },
        y: { range: (_, low, high) => [Math.min(low * 1.05, -5), Math.max(high * 1.05, 5)] },
      },
      axes: [axis("Seconds (sample gas is shaded)", { size: 28 }), axis("Change, %", { size: 44 })],
      legend: {
        live: false,
        markers: { dash: (_, i) => (series[i - 1].dash.length ? "dotted" : "solid") },
      },
      cursor: { drag: { x: false, y: false } },
      hooks: { drawClear: [shadeSample] },
    };
    box.draw(String(plot.channels), options, [plot.time_s, ...plot.change_pct]);
  }
  return { element: box.element, draw };
}

export function liveCurves({ unit, signal, keepFresh }) {
  const chart = curvesChart(signal, unit.method.baseline_s + unit.method.sample_s);
  const waiting = hint("The curves appear when a run reaches its baseline.");

  async function refresh() {
    const plot = await get("live");
    waiting.hidden = plot?.time_s.length > 1;
    chart.element.hidden = !waiting.hidden;
    if (waiting.hidden) chart.draw(plot);
  }
  const newReading = (now) => RECORDING.includes(now.state) && now.channels;
  keepFresh((now) => [now.state, now.last?.ticket, newReading(now)], refresh);
  return card("Curves", waiting, chart.element);
}
