// One sample: its replicates with their mean and spread, and a label for them all.

import { get } from "../lib/api.js";
import { badge, boxes, card, columns, fill, h, heading, hint, link, refill } from "../lib/dom.js";
import { status } from "../lib/status.js";
import { some } from "../lib/words.js";
import { conclusion } from "../parts/conclusion.js";
import { changeTable, labelForm } from "../parts/labels.js";
import { runTable } from "../parts/runtable.js";

export default async function sample({ params, unit, keepFresh }) {
  const id = params.get("id") ?? "";
  const [result, replicates, history, labelling, marks] = boxes(5);

  async function refresh() {
    const report = await get("certificate", { sample: id });
    const runs = report.lines.map(({ run }) => run);
    const ids = runs.filter((run) => run.sample === id).map((run) => run.id);
    fill(marks, report.simulated && badge("Simulated", "simulated"));
    fill(result, conclusion(report));
    fill(replicates, runTable(runs));
    fill(
      history,
      report.changes.length ? changeTable(report.changes) : hint("Nothing has been changed."),
    );
    const form = labelForm(ids, status().model?.grades ?? unit.grades, refresh);
    refill(
      labelling,
      ids,
      () => ids.length > 0 && card(`Label this sample (${some(ids.length, "run")})`, form),
    );
  }

  await keepFresh((now) => now.last, refresh);
  return [
    heading(
      ["Sample ", h("bdi", id)],
      marks,
      link("certificate", { id }, "Certificate", "button primary"),
    ),
    columns(
      [card("Result", result), card("Replicates", replicates), card("History", history)],
      labelling,
      "wide-left",
    ),
  ];
}
