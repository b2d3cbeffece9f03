// Making reference runs the standard, and putting the earlier one back.

import { Refusal, command } from "../lib/api.js";
import { boxes, card, folded, h, hint, refill, say } from "../lib/dom.js";
import * as forms from "../lib/forms.js";
import { started } from "../lib/words.js";

const { field, textOf } = forms;
const [OFFERED, NEEDED] = [8, 3];

/** One form for as long as the view is open: what is typed stays, while new runs are added. */
function defining() {
  const [name, reason] = [forms.input({ required: true }), forms.reasonInput()];
  const [ticks, why] = [h("div"), field("Why it changes", reason)];
  const choices = new Map();
  const chosen = () => [...ticks.querySelectorAll(":checked")].map((box) => Number(box.value));

  async function define() {
    const runs = chosen();
    if (!runs.length) throw new Refusal("No run is chosen.", "Tick three or more that agree.");
    const fields = { name: textOf(name), runs, reason: textOf(reason) };
    const reply = await command("define_reference", fields);
    choices.clear();
    return reply;
  }

  function draw({ reference, reference_runs: runs, state }) {
    reason.required = state.state === "failed";
    why.hidden = !reference && !reason.required;
    const one = (run, i) => {
      const suggested = !reference && i < NEEDED && run.status !== "invalid";
      const box = forms.checkbox(choices.get(run.id) ?? suggested);
      Object.assign(box, { value: run.id, onchange: () => choices.set(run.id, box.checked) });
      const failed = run.passed === false ? " (failed)" : "";
      return forms.tick(`Run ${run.id}, ${started(run)}${failed}`, box);
    };
    refill(ticks, [runs, reference], () => runs.slice(0, OFFERED).map(one));
  }

  const element = forms.onceForm(
    define,
    h("fieldset", h("legend", "Its runs: three or more"), ticks),
    field("Name of the material", name),
    why,
    forms.submit("Define reference"),
  );
  return { element, draw };
}

const puttingBack = ({ name, runs }) =>
  forms.reasoned(
    "Put the earlier one back",
    `That is ${name}, from runs ${runs.join(", ")}.`,
    "Put it back",
    (reason) => command("previous_reference", { reason }),
  );

export function referenceForm() {
  const [[now, first, back], how, form] = [boxes(3), hint(), defining()];
  const warning = "Only for a new material or new sensors. A new reference would hide a leak.";
  const another = folded("Define another", hint(warning));

  function draw(quality) {
    const { reference, references, reference_runs: runs } = quality;
    const place = reference ? another : first;
    if (how.parentNode !== place) place.append(how, form.element);
    another.hidden = !reference;
    form.element.hidden = runs.length < NEEDED;
    form.draw(quality);
    const steps = "Run a stable material as a reference three times, each from a fresh portion.";
    say(how, form.element.hidden ? `${steps} Then define it here. So far: ${runs.length}.` : "");
    const named = () => [h("strong", reference.name), `, from runs ${reference.runs.join(", ")}.`];
    refill(now, reference, () => reference && h("p", "The reference is ", named()));
    refill(back, references, () => references.length > 1 && puttingBack(references.at(-2)));
  }
  return { element: card("Reference", now, first, another, back), draw };
}

export const voiding = (check) =>
  forms.reasoned(
    `Void the ${check.kind} check in run ${check.run_id}`,
    "Only if it was run wrongly, as with the wrong sample on. Certificates will disclose it.",
    "Void check",
    (reason) => command("void_check", { run: check.run_id, reason }),
  );
