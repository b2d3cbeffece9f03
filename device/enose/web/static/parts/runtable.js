// Runs as a list.

import { badge, h, hint, runLink, sampleLink, table } from "../lib/dom.js";
import { UNSYNCED, started } from "../lib/words.js";
import { verdictLine } from "./verdict.js";

export function labelText(run) {
  const grade = run.label_grade != null && `grade ${run.label_grade}`;
  const score = run.label_score != null && `score ${Number(run.label_score.toPrecision(6))}`;
  const text = [grade, score].filter(Boolean).join(", ");
  const flag = run.panel_disagrees && badge("Panel disagrees", "warn");
  return text && h("span", { class: "line" }, text, flag);
}

export function runTable(runs) {
  const rows = runs.map((run) => [
    runLink(run.id),
    sampleLink(run.sample),
    started(run),
    verdictLine(run),
    labelText(run),
  ]);
  return [
    table(["Run", "Sample", "Started", "Verdict", "Label"], rows, "runs"),
    runs.some((run) => !run.clock_synced) && hint(UNSYNCED),
  ];
}
