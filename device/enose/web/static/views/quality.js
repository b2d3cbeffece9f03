// Quality control: checks and their charts, the reference, and the results to repeat.

import { command, get } from "../lib/api.js";
import { card, columns, h, heading, hint, refill, row, say } from "../lib/dom.js";
import { button, checkbox, reasoned, tick } from "../lib/forms.js";
import { records, vessel } from "../lib/status.js";
import { duration, some } from "../lib/words.js";
import { controlChart } from "../parts/controlchart.js";
import { qualityBadge } from "../parts/qualitystate.js";
import { referenceForm, voiding } from "../parts/reference.js";
import { runTable } from "../parts/runtable.js";
import { simulator } from "../parts/simulator.js";
import { stage } from "../parts/stage.js";
import { startRun } from "../parts/start.js";

/** Its form stays while it is filled in, and the list goes on showing what it will act on. */
function repeats() {
  const [count, list, again] = [h("p"), h("div"), checkbox(true)];
  const settle = (reason) => command("settle_repeats", { reason, worklist: again.checked });
  const settling = reasoned(
    "Deal with them all",
    "Each is excluded from its sample's result, and stays on record.",
    "Exclude them",
    settle,
    tick("Put each on the worklist again", again),
  );
  const element = card("Results to repeat", count, settling, list);
  element.classList.add("urgent");

  function draw({ suspects, suspect_count: all, suspects_or_more: orMore }) {
    element.hidden = !all;
    const results = some(all, "result") + (orMore ? " or more" : "");
    say(count, `In doubt or held: ${results}. Once the checks pass, measure them again.`);
    const more = all > suspects.length && hint(`These are the newest ${suspects.length}.`);
    refill(list, [suspects, all], () => [runTable(suspects), more]);
  }
  return { element, draw };
}

export default async function quality(context) {
  const [reference, failures] = [referenceForm(), h("div")];
  const state = h("p", { class: "line" });
  const suspects = repeats();
  const charts = { reference: controlChart("reference"), blank: controlChart("blank") };
  const [shown, due] = [stage(context, "compact"), hint()];

  async function refresh() {
    const found = await get("quality");
    const { state: now, checks, references } = found;
    // When results are held, the alert at the top of the page has the detail.
    const calm = ["passed", "unchecked"].includes(now.state);
    refill(state, [now.state, now.detail], () => [qualityBadge(now), calm && now.detail]);
    suspects.draw(found);
    charts.reference.draw(checks.reference, references);
    charts.blank.draw(checks.blank);
    reference.draw(found);
    const last = Object.values(checks).map((all) => all.find((check) => !check.voided));
    const failed = last.filter((check) => check && !check.passed);
    refill(failures, failed, () => failed.map(voiding));
  }

  await context.keepFresh(refresh, (now) => [records(now), now.quality.state, now.quality.detail]);
  context.follow(({ quality: now }) =>
    say(due, now.due_in_s ? `The next reference is due in ${duration(now.due_in_s)}.` : ""),
  );

  const checks = row(
    button("Run reference", () => startRun(shown, { kind: "reference" }), "primary"),
    button("Run blank", () => startRun(shown, { kind: "blank" })),
  );
  const how = hint(
    `Use the reference material, or an empty ${vessel()} for a blank. Checks hold for every product.`,
  );
  return [
    heading("Quality control"),
    columns(
      [
        card("State", state, due, checks, how, failures),
        reference.element,
        simulator(context),
      ],
      [
        shown.element,
        suspects.element,
        card("Reference checks", charts.reference.element),
        card("Blanks", charts.blank.element),
      ],
      "bench",
    ),
  ];
}
