// A run's curves, stored or live.

import { get } from "../lib/api.js";
import { card, hint } from "../lib/dom.js";
import { unlessRefused } from "../lib/forms.js";
import { axis, chartBox } from "./chart.js";

const COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #6741d9 #343a40".split(" ");
const DASHES = [[], [7, 4], [2, 3]];
const RECORDING = ["baseline", "sample", "grading", "cleaning"];

export function curvesChart(signal, endsAt = () => 0) {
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
        x: { time: false, range: (_, low, high) => [low, Math.max(high, endsAt())] },
        y: { range: (_, low, high) => [Math.min(low * 1.05, -5), Math.max(high * 1.05, 5)] },
      },
      axes: [axis("Seconds (sample gas is shaded)", { size: 28 }), axis("Change, %", { size: 44 })],
      legend: { live: false },
      cursor: { drag: { x: false, y: false } },
      hooks: { drawClear: [shadeSample] },
    };
    box.draw(String(plot.channels), options, [plot.time_s, ...plot.change_pct]);
  }
  return { element: box.element, draw };
}

export function liveCurves({ unit, signal, onChange }) {
  const chart = curvesChart(signal, () => unit.method.baseline_s + unit.method.sample_s);
  const waiting = hint("The curves appear when a run reaches its baseline.");
  let [fetching, again] = [false, false];

  async function refresh() {
    again = fetching;
    if (fetching) return;
    fetching = true;
    const plot = await get("live").catch(unlessRefused);
    fetching = false;
    waiting.hidden = plot?.time_s.length > 1;
    chart.element.hidden = !waiting.hidden;
    if (waiting.hidden) chart.draw(plot);
    if (again) refresh();
  }
  const newReading = (now) => RECORDING.includes(now.state) && now.channels;
  onChange((now) => [now.state, now.last?.ticket, newReading(now)], refresh);
  return card("Curves", waiting, chart.element);
}
