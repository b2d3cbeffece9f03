// A product's description and method, and its limits.

import { about, command } from "../lib/api.js";
import { folded, h, hint, row } from "../lib/dom.js";
import * as forms from "../lib/forms.js";
import { quantity } from "../lib/words.js";

const { checkbox, field, input, numberInput, numberOf, submit, textArea, textOf, tick } = forms;

const TIMES = {
  baseline_s: "Baseline, s",
  sample_s: "Sample, s",
  clean_max_s: "Longest cleaning, s",
};
const PUMPED = { settle_s: "Flushing, s", flow_l_min: "Flow, L/min" };
const PURPOSES = {
  match: ["Matching good samples", "Is this lot like the good ones? You teach only good ones."],
  grades: ["Telling grades apart", "Which grade is it? You teach samples of every grade."],
  score: ["Giving a number", "Such as an acid value. You teach samples whose value you know."],
};

/** What each of the two forms rests on. */
const BASES = {
  edit_product: (one) => [one.name, one.grades, one.score_name, one.score_unit, one.method],
  set_limits: (one) => [one.limits, one.score_name, one.score_unit],
};

/** Makes one screen's forms. One is stale if what it rests on was changed from anywhere else. */
export function editForms() {
  const ownRevisions = new Set();
  return (product, name, fields, controls, verb) => {
    const [reason, unit] = [forms.reasonInput(), about(product.id)];
    const basis = (one) => JSON.stringify(BASES[name](one));
    async function save(element) {
      const [given, now] = [{ reason: textOf(reason), ...fields() }, await unit.details()];
      let seen = product.revision;
      while (ownRevisions.has(seen + 1)) seen++;
      const revision = basis(now) === basis(product) ? now.revision : seen;
      // The unit refuses a stale form, which then takes today's values.
      if (revision !== now.revision) element.removeAttribute("data-edited");
      const reply = await unit.command(name, { revision, ...given });
      if ((await unit.details()).revision > revision) ownRevisions.add(revision + 1);
      const takeOff = () => unit.command(name, { ...given, take_off_untaught: true });
      const which = `Take grade ${reply.untaught.join(", ")} off the scale`;
      return { ...reply, offer: reply.untaught.length > 0 && [which, takeOff] };
    }
    return forms.form(save, controls, field("Reason for the change", reason), submit(verb));
  };
}

/** With no product, method fields that are left empty are the unit's. */
function description(unit, product) {
  const method = product?.method ?? {};
  const text = (value, more) => input({ value, maxlength: 60, ...more });
  const [name, methodName] = [text(product?.name, { required: true }), text(method.name)];
  const scoreName = text(product?.score_name, { placeholder: "e.g. acid value" });
  const scoreUnit = text(product?.score_unit, { placeholder: "e.g. mg KOH/g" });
  const listed = product?.grades.join("\n") ?? "";
  const grades = textArea(listed, { placeholder: "e.g. good, fair, bad" });
  const preparation = textArea(method.preparation, { maxlength: 2000 });
  const timed = { ...TIMES, ...(unit.gas_path === "pumped" && PUMPED) };
  const numbers = ["standing_s", ...Object.keys(timed)].map((key) => [
    key,
    numberInput(method[key]),
  ]);
  const early = checkbox(method.early_answer ?? unit.method.early_answer);
  for (const [, box] of numbers) box.placeholder = product ? "" : "as configured";

  function fields() {
    const given = [
      ["name", textOf(methodName)],
      ...numbers.map(([key, box]) => [key, numberOf(box)]),
    ];
    return {
      name: name.value,
      ...(grades.value !== listed && { grades: grades.value }),
      score_name: scoreName.value,
      score_unit: scoreUnit.value,
      method: {
        ...Object.fromEntries(given.filter(([, value]) => value != null)),
        preparation: preparation.value.trim(),
        early_answer: early.checked,
      },
    };
  }

  const [[, standing], ...others] = numbers;
  const controls = {
    name: field("Product name", name),
    grades: field("Grades, in order", grades),
    score: row(field("Score quantity", scoreName), field("Its unit", scoreUnit)),
    preparation: field("Preparation", preparation),
    standing: field("Standing time of a closed sample, s", standing),
    method: folded(
      "Method",
      product?.active_model && hint("After a change of timing or flow, teach and train again."),
      field("Method name", methodName),
      row(others.map(([key, box]) => field(timed[key], box))),
      tick("End a run as soon as its grade is plain", early),
    ),
  };
  return { controls, fields, needed: { grades, score: scoreName } };
}

export function productForm(unit, product, editForm) {
  const { controls, fields } = description(unit, product);
  controls.grades = [controls.grades, hint("To rename a grade, type over it.")];
  const asking = () => ({ ...fields(), ask: true });
  return editForm(product, "edit_product", asking, Object.values(controls), "Save product");
}

/** It first asks what the product is for, and then only what that needs. */
export function newProductForm(unit, added) {
  const { controls, fields, needed } = description(unit);
  const rest = h("div", { class: "stack", hidden: true }, Object.values(controls));
  let purpose = null;

  function choose(chosen) {
    purpose = chosen;
    rest.hidden = adding.hidden = false;
    controls.grades.hidden = purpose !== "grades";
    controls.score.hidden = purpose === "match";
    for (const [key, box] of Object.entries(needed)) box.required = key === purpose;
  }

  async function add() {
    const unasked = {
      match: { match_good: true, grades: [], score_name: "", score_unit: "" },
      score: { grades: [] },
    };
    const reply = await command("add_product", { ...fields(), ...unasked[purpose] });
    added(reply.id);
    return reply;
  }

  const choices = Object.entries(PURPOSES).map(([key, [title, what]]) =>
    tick(
      [h("strong", title), hint(what)],
      h("input", { type: "radio", name: "purpose", onchange: () => choose(key) }),
    ),
  );
  const adding = Object.assign(submit("Add product"), { hidden: true });
  return forms.form(add, h("fieldset", h("legend", "What is it for?"), choices), rest, adding);
}

export function limitsForm(product, editForm) {
  const { limits } = product;
  const grades = [...new Set([...product.known_grades, ...limits.pass_grades])];
  const boxes = grades.map((grade) => checkbox(limits.pass_grades.includes(grade)));
  const [lowest, highest] = [limits.min_score, limits.max_score].map(numberInput);
  const fields = () => ({
    pass_grades: grades.filter((_, i) => boxes[i].checked),
    min_score: numberOf(lowest),
    max_score: numberOf(highest),
  });
  const ticks = grades.map((grade, i) => tick(grade, boxes[i]));
  const controls = [
    hint("Limits apply to later runs, and to regraded ones. Loosening them needs a reason."),
    ticks.length > 0 && h("fieldset", { class: "inline" }, h("legend", "Grades that pass"), ticks),
    h(
      "fieldset",
      h("legend", quantity(product)),
      row(field("At least", lowest), field("At most", highest)),
    ),
  ];
  return editForm(product, "set_limits", fields, controls, "Save limits");
}
