// Quality control: checks and their charts, the reference, limits, and the log.

import { get } from "../lib/api.js";
import {
  boxes,
  card,
  columns,
  fill,
  h,
  heading,
  hint,
  refill,
  runLink,
  say,
  table,
} from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { status } from "../lib/status.js";
import { duration, moment, some } from "../lib/words.js";
import { controlChart } from "../parts/controlchart.js";
import { limitsForm } from "../parts/limits.js";
import { qualityBadge } from "../parts/qualitystate.js";
import { referenceForm } from "../parts/reference.js";
import { runTable } from "../parts/runtable.js";
import { simulator } from "../parts/simulator.js";
import { stage } from "../parts/stage.js";
import { startRun } from "../parts/start.js";
import { upkeep } from "../parts/upkeep.js";

function suspectsCard({ state, suspects }) {
  if (state.state !== "failed") return null;
  const earlier = state.suspect_runs.filter((id) => !suspects.some((run) => run.id === id));
  const count = state.suspect_runs.length;
  return card(
    "Results since the last pass",
    count
      ? h(
          "p",
          `${some(count, "measurement")} may be wrong. Mend the cause, pass a check, then repeat and exclude them.`,
        )
      : hint("Nothing was measured between the last pass and this failure."),
    suspects.length > 0 && runTable(suspects),
    earlier.length > 0 &&
      h(
        "p",
        "And earlier: ",
        earlier.map((id) => [runLink(id), " "]),
      ),
  );
}

export default async function quality(context) {
  const { unit, signal, follow, keepFresh } = context;
  const [reference, limits, log] = boxes(3);
  const state = h("p", { class: "line" });
  const suspects = h("div", { class: "urgent" });
  const charts = {
    reference: controlChart("reference", signal),
    blank: controlChart("blank", signal),
  };
  const [shown, due] = [stage(context, "compact"), hint()];

  async function refresh() {
    const found = await get("quality");
    const { model } = status();
    const grades = model?.grades ?? unit.grades;
    // When results are held, the alert at the top of the page has the detail.
    const calm = ["passed", "unchecked"].includes(found.state.state);
    fill(state, qualityBadge(found.state), calm && found.state.detail);
    fill(suspects, suspectsCard(found));
    for (const [kind, chart] of Object.entries(charts)) chart.draw(found.checks[kind]);
    refill(reference, [found.reference, found.reference_runs], () => referenceForm(found, refresh));
    refill(limits, [found.limits, grades], () => limitsForm(found.limits, grades, refresh));
    const events = found.events.map(({ at, text }) => [moment(at), text]);
    fill(
      log,
      events.length ? table(["When", "What"], events, "events") : hint("Nothing is logged yet."),
    );
  }

  await keepFresh(({ last, model, quality: now }) => [last, model, now.state, now.detail], refresh);
  follow(({ quality: now }) =>
    say(due, now.due_in_s ? `The next reference is due in ${duration(now.due_in_s)}.` : ""),
  );

  const checks = h(
    "div",
    { class: "row" },
    button("Run reference", () => startRun({ kind: "reference" }), "primary"),
    button("Run blank", () => startRun({ kind: "blank" })),
  );
  const how = hint("Fit a vial of the reference material, or an empty one for a blank.");
  return [
    heading("Quality control"),
    columns(
      [
        card("State", state, due, checks, how),
        simulator(context),
        card("Reference", reference),
        card("Pass and fail limits", limits),
        upkeep(context, refresh),
      ],
      [
        shown.element,
        suspects,
        card("Reference checks", charts.reference.element),
        card("Blanks", charts.blank.element),
        card("Log", log),
      ],
      "bench",
    ),
  ];
}
