// Making reference runs the standard.

import { Refusal, command } from "../lib/api.js";
import { h, hint } from "../lib/dom.js";
import { checkbox, field, form, input, submit, textOf, tick } from "../lib/forms.js";
import { started } from "../lib/words.js";

const [OFFERED, SUGGESTED] = [8, 3];

export function referenceForm({ reference, reference_runs: runs }, done) {
  const now = reference
    ? h(
        "p",
        "The reference is ",
        h("strong", reference.name),
        `, from run ${reference.runs.join(", ")}.`,
      )
    : hint(
        "Run a stable material as a reference three times, each from a fresh vial. Then define it here.",
      );
  if (!runs.length) return now;
  const name = input({ required: true });
  const offered = runs.slice(0, OFFERED);
  const boxes = offered.map((run, i) =>
    checkbox(!reference && i < SUGGESTED && run.status !== "invalid"),
  );

  async function define() {
    const chosen = offered.filter((_, i) => boxes[i].checked).map((run) => run.id);
    if (!chosen.length)
      throw new Refusal("No run is chosen.", "Tick the reference runs, best three.");
    const reply = await command("define_reference", { name: textOf(name), runs: chosen });
    await done();
    return reply;
  }

  const text = (run) => `Run ${run.id}, ${started(run)}${run.passed === false ? " (failed)" : ""}`;
  const defining = form(
    define,
    h(
      "fieldset",
      h("legend", "Its runs"),
      offered.map((run, i) => tick(text(run), boxes[i])),
    ),
    field("Name of the material", name),
    submit("Define reference"),
  );
  if (!reference) return [now, defining];
  const warning = hint(
    "Only for a new material or new sensors. Find the cause of a failed check instead.",
  );
  return [now, h("details", h("summary", "Define another"), warning, defining)];
}
