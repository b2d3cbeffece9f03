// One run: its verdict, curves, labels and history.

import { command, get, unlessRefused } from "../lib/api.js";
import {
  boxes,
  card,
  columns,
  facts,
  fill,
  h,
  heading,
  hint,
  link,
  refill,
  sampleLink,
} from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { status } from "../lib/status.js";
import { capital, moment } from "../lib/words.js";
import { curvesChart } from "../parts/curves.js";
import { changeTable, labelForm } from "../parts/labels.js";
import { labelText } from "../parts/runtable.js";
import { verdictPanel } from "../parts/verdict.js";

export default async function run({ params, unit, signal, keepFresh }) {
  const id = Number(params.get("id"));
  const chart = curvesChart(signal);
  const [verdict, actions, about, history, labelling, curves] = boxes(6);

  async function regrade() {
    const reply = await command("regrade", { runs: [id] });
    await refresh();
    return reply;
  }

  async function refresh() {
    const shown = await get(`runs/${id}`);
    const { model } = status();
    const clock = shown.clock_synced ? "" : " (the clock was not synchronised)";
    fill(verdict, verdictPanel(shown, shown.sample && h("bdi", shown.sample)));
    const regradable = model && shown.kind === "measure" && shown.outcome === "complete";
    fill(actions, regradable && button(`Regrade with model ${model.id}`, regrade));
    const pairs = [
      ["Sample", sampleLink(shown.sample) ?? "None: give it an ID to get a certificate"],
      ["Kind", capital(shown.kind)],
      ["Started", moment(shown.started_at) + clock],
      ["Model", shown.model_id && link("model", { id: shown.model_id }, `Model ${shown.model_id}`)],
      ["Quality then", shown.quality && capital(shown.quality)],
      ["Next check", shown.failed_later && "Failed, so this result is in doubt"],
      ["Label", labelText(shown) || "None"],
      ["Panel", shown.panel?.join(" ")],
    ];
    fill(about, facts(pairs));
    fill(
      history,
      shown.changes.length ? changeTable(shown.changes) : hint("Nothing has been changed."),
    );
    refill(labelling, shown.excluded, () =>
      labelForm([id], model?.grades ?? unit.grades, refresh, { single: shown }),
    );
    try {
      const plot = await get(`runs/${id}/curves`);
      if (plot.time_s.length < 2) return fill(curves, hint("The run has no readings."));
      fill(curves, chart.element);
      return chart.draw(plot);
    } catch (error) {
      unlessRefused(error);
      return fill(curves, hint(`${error.message} ${error.remedy}`));
    }
  }

  await keepFresh((now) => now.last, refresh);
  return [
    heading(`Run ${id}`, actions),
    columns(
      [
        h("section", { class: "stage compact" }, verdict),
        card("Curves", curves),
        card("History", history),
      ],
      [card("Details", about), card("Label or correct", labelling)],
      "wide-left",
    ),
  ];
}
