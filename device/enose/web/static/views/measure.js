// Measure: scan an ID, watch the run, read the verdict.

import { card, columns, facts, fill, h, link } from "../lib/dom.js";
import { field, form, submit, textOf } from "../lib/forms.js";
import { liveCurves } from "../parts/curves.js";
import { modelMarks, modelName } from "../parts/models.js";
import { qualityBadge } from "../parts/qualitystate.js";
import { sampleInput } from "../parts/scanner.js";
import { simulator } from "../parts/simulator.js";
import { stage } from "../parts/stage.js";
import { standing } from "../parts/standing.js";
import { startRun } from "../parts/start.js";

export default function measure(context) {
  const sample = sampleInput(context.signal);
  const shown = stage(context);
  const typed = () => textOf(sample);
  const clear = () => (sample.value = "");
  const vials = standing(context, { typed, clear, choose: start });
  sample.oninput = shown.supersede;

  async function start(id) {
    shown.supersede();
    // If this is refused, the next scan must replace the ID and not add to it.
    sample.select();
    await vials.use(id, () => startRun({ sample: id }));
    if (typed() === id) clear();
  }

  const inForce = h("div");
  context.onChange(
    (now) => [now.model, now.quality.state],
    ({ model, quality }) => {
      const active = model && [
        link("model", { id: model.id }, modelName(model)),
        modelMarks(model),
      ];
      const line = (content) => h("span", { class: "line" }, content);
      const pairs = [
        ["Model", line(active || link("teach", {}, "None yet: teach one"))],
        ["Quality", line(link("quality", {}, qualityBadge(quality)))],
      ];
      fill(inForce, facts(pairs));
    },
  );

  const entry = form(
    () => start(typed()),
    h("div", { class: "row" }, field("Sample ID", sample), submit("Measure", "primary large")),
  );
  return [
    h("h1", { class: "unseen" }, "Measure"),
    columns(
      [card(null, entry, inForce), vials.element, simulator(context)],
      [shown.element, liveCurves(context)],
      "bench",
    ),
  ];
}
