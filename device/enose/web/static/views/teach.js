// Teach: collect labelled runs, see what is missing, train, and choose a model.

import { Refusal } from "../lib/api.js";
import { card, columns, h, heading, hint, link, refill, row, say } from "../lib/dom.js";
import * as forms from "../lib/forms.js";
import { remedyOf } from "../lib/remedy.js";
import { records } from "../lib/status.js";
import { quantity } from "../lib/words.js";
import { awaiting, coverage } from "../parts/coverage.js";
import { gradeInput, panelField, panelInput } from "../parts/labels.js";
import { labelSheet } from "../parts/labelsheet.js";
import { modelList, verification } from "../parts/models.js";
import { sampleInput } from "../parts/scanner.js";
import { simulator } from "../parts/simulator.js";
import { stage } from "../parts/stage.js";
import { startRun } from "../parts/start.js";
import { worklist } from "../parts/worklist.js";

const { button, field, form, numberOf, submit, textOf, tick } = forms;

function collecting(context, shown) {
  const [grade, choices] = gradeInput("grades");
  const panel = panelInput();
  const [sample, score, isNew] = [
    sampleInput(context.signal),
    forms.numberInput(),
    forms.checkbox(),
  ];
  const [next, scoreName] = [h("p", { class: "next" }), h("span")];
  const [scoring, assessing] = [field(scoreName, score), panelField(panel)];
  const clear = () => sample.form.reset();
  let [taken, productName] = [null, null];

  /** Nothing of the vial before stays in the form. */
  function use(vial) {
    if (vial.product !== productName) {
      throw new Refusal(`That sample is of ${vial.product}.`, "Switch to that product first.");
    }
    clear();
    [taken, sample.value, grade.value] = [vial, vial.sample, vial.grade ?? grade.value];
    (grade.value ? (scoring.hidden ? sample : score) : grade).focus();
  }

  function typed() {
    if (!textOf(sample)) throw new Refusal("A timer needs a sample ID.", "Scan or type it.");
    if (textOf(score) || textOf(panel)) {
      throw new Refusal("A timer keeps no score.", "Clear it, and enter it when you measure.");
    }
    return { sample: textOf(sample), grade: textOf(grade) };
  }

  async function teachRun() {
    const fields = { sample: textOf(sample), grade: textOf(grade), score: numberOf(score) };
    fields.panel = textOf(panel);
    sample.select();
    const vial = taken?.sample === fields.sample ? taken.id : null;
    const which = { product: context.productId, vial, new_sample: isNew.checked };
    const reply = await startRun(shown, { kind: "teach", ...which, ...fields });
    taken = null;
    clear();
    return reply;
  }

  function take(name) {
    grade.value = name;
    sample.focus();
  }

  /** Of several grades the next is offered, never filled in: a scan must not choose one. */
  function draw(product, name) {
    const { known_grades: grades } = product;
    productName = product.name;
    const matching = grades.length === 1 && product.grades.length === 1;
    refill(choices, grades, () => grades.map((value) => h("option", value)));
    [grade.defaultValue, isNew.defaultChecked] = [matching ? grades[0] : "", matching];
    scoring.hidden = assessing.hidden = matching && !product.score_name;
    say(scoreName, quantity(product));
    const suggestion = () => button(`Grade ${name}`, () => take(name), "small");
    const turn = () => name && ["Grades take turns. Next: ", suggestion()];
    refill(next, [name, matching], () => (matching ? "Teach lots that you know are good." : turn()));
  }

  const element = card(
    "Collect a run",
    next,
    form(
      teachRun,
      row(field("Grade", grade), scoring, choices),
      assessing,
      field("Sample ID", sample),
      tick("With no ID: this is a new sample of that grade", isNew),
      submit("Teach run"),
      hint(
        "Give a grade, a score or both. Repeats of one lot share its ID. With only an ID, the label can come later.",
      ),
    ),
  );
  return { element, vials: worklist(context, { use, typed, clear }), draw, take };
}

function training({ command, follow, productId }) {
  const [name, train] = [forms.input({ maxlength: 60 }), submit("Train a model")];
  const start = () => command("train", { name: textOf(name) });
  const bar = h("progress", { max: 1, "aria-label": "Progress of training" });
  const [step, made, failure] = [hint(), h("div", { role: "status" }), h("div", { role: "status" })];
  follow(({ training: now }) => {
    const [running, own] = [now?.state === "running", now?.product_id === productId];
    train.disabled = running;
    bar.hidden = !(running && own);
    bar.value = now?.progress ?? 0;
    say(step, running ? (own ? now.message : "A model of another product is being trained.") : "");
    const id = own && now.model_id;
    const read = () => link("model", { id }, "Read its card");
    refill(made, id, () => id && h("p", `Model ${id} is trained. `, read()));
  });
  const draw = (why) =>
    refill(failure, why, () => why && h("div", { class: "alert fault" }, remedyOf(why)));
  const starting = forms.onceForm(
    start,
    row(field("Name of the new model (optional)", name), train),
  );
  return { elements: [starting, bar, step, made, failure], draw };
}

export default async function teach(context) {
  const shown = stage(context, "compact");
  const [collect, trainer] = [collecting(context, shown), training(context)];
  const [taught, list, proof] = [h("div"), modelList(context), verification(context, collect.take)];
  const [unlabelled, sheet] = [awaiting(), labelSheet(() => context.productId)];

  async function refresh() {
    const [found, models, product] = await Promise.all([
      context.get("teaching"),
      context.get("models"),
      context.details(),
    ]);
    const { flagged } = models;
    refill(taught, [found, flagged, product], () => coverage(found, flagged, context, product));
    unlabelled.draw(found.unlabelled, product);
    collect.draw(product, found.next_grade);
    trainer.draw(models.training_failure);
    list.draw(models);
    proof.draw(models.verification);
  }

  const part = (now) => [records(now), now.training?.state, !now.wear.burn_in_left_h];
  await context.keepFresh(refresh, part);
  return [
    heading(`Teach ${context.product}`),
    columns(
      [collect.element, collect.vials, simulator(context)],
      [
        shown.element,
        card("Taught so far", taught, trainer.elements),
        unlabelled.element,
        sheet,
        proof.element,
        list.element,
      ],
      "bench",
    ),
  ];
}
