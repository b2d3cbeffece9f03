// Checks of one kind against their limit.

import { badge, fill, h, hint, runLink, table } from "../lib/dom.js";
import { moment } from "../lib/words.js";
import { axis, chartBox } from "./chart.js";

const [GOOD, BAD] = ["#0b7285", "#c92a2a"];
const dots = (colour, size) => ({
  paths: () => null,
  stroke: colour,
  points: { show: true, size, fill: colour },
});

export function controlChart(kind, signal) {
  const box = chartBox(
    `Control chart of ${kind} checks; the table below has its values`,
    190,
    signal,
  );
  const [empty, listed] = [hint(`No ${kind} has been checked yet.`), h("div")];
  const details = h("details", h("summary", "As a table"), listed);
  let checks = [];

  function shade({ ctx, bbox, valToPos }) {
    const y = valToPos(checks.at(-1).limit_pct, "y", true);
    ctx.save();
    ctx.fillStyle = "#fdf0f0";
    ctx.fillRect(bbox.left, bbox.top, bbox.width, y - bbox.top);
    ctx.restore();
  }

  function drawLimit({ ctx, bbox, valToPos }) {
    const limit = checks.at(-1).limit_pct;
    const y = valToPos(limit, "y", true);
    ctx.save();
    ctx.fillStyle = BAD;
    ctx.fillRect(bbox.left, y, bbox.width, devicePixelRatio);
    ctx.font = `${12 * devicePixelRatio}px system-ui, sans-serif`;
    [ctx.textAlign, ctx.textBaseline] = ["left", "bottom"];
    ctx.fillText(` Limit ${limit} %`, bbox.left, y - 2);
    ctx.restore();
  }

  const options = {
    series: [{}, { stroke: "#9aa7b1", points: { show: false } }, dots(GOOD, 8), dots(BAD, 11)],
    scales: {
      x: { time: false, range: () => [-0.5, Math.max(checks.length, 8) - 0.5] },
      y: { range: (_, low, high) => [0, Math.max(high * 1.15, checks.at(-1).limit_pct * 1.4)] },
    },
    axes: [
      axis("Run", {
        size: 28,
        incrs: [1, 2, 5, 10, 20],
        values: (_, places) => places.map((place) => checks[place]?.run_id ?? ""),
      }),
      axis("Deviation, %", { size: 40 }),
    ],
    legend: { show: false },
    cursor: { show: false },
    hooks: { drawClear: [shade], drawAxes: [drawLimit] },
  };

  function draw(newestFirst) {
    checks = [...newestFirst].reverse();
    empty.hidden = checks.length > 0;
    box.element.hidden = details.hidden = !checks.length;
    if (!checks.length) return;
    // A faulty run has no deviation, and must still stand out as a failure.
    const height = (check) => check.deviation_pct ?? 1.3 * check.limit_pct;
    const only = (passed) =>
      checks.map((check) => (check.passed === passed ? height(check) : null));
    const line = checks.map((check) => check.deviation_pct);
    box.draw(kind, options, [[...checks.keys()], line, only(true), only(false)]);
    const rows = newestFirst.map((check) => [
      runLink(check.run_id),
      moment(check.started_at),
      check.deviation_pct == null ? "faulty run" : `${check.deviation_pct.toFixed(1)} %`,
      check.passed ? badge("Passed", "good") : badge("Failed", "bad"),
    ]);
    fill(listed, table(["Run", "Started", "Deviation", "Check"], rows));
  }
  return { element: h("div", empty, box.element, details), draw };
}
