// Labelling and correcting runs, and the record of it.

import { Refusal, command, upload } from "../lib/api.js";
import { foldedCard, h, hint, runLink, table } from "../lib/dom.js";
import * as forms from "../lib/forms.js";
import { moment } from "../lib/words.js";

const { field, form, input, numberInput, numberOf, submit, textOf } = forms;

export const gradeInput = (grades) => [
  input({ list: "grades" }),
  h(
    "datalist",
    { id: "grades" },
    grades.map((value) => h("option", { value })),
  ),
];

function panelOf(control) {
  const text = textOf(control);
  if (!text) return null;
  const apart = /[\s;]/.test(text) ? /,?[\s;]+/ : ",";
  return text.split(apart).filter(Boolean).map(forms.parseNumber);
}

/** Empty fields stay as they are. `single` adds what is only ever done to one run. */
export function labelForm(ids, grades, done, { single } = {}) {
  const [grade, choices] = gradeInput(grades);
  const [sample, score, panel, reason] = [input(), numberInput(), input(), input()];
  panel.placeholder = "such as 1 1.5 1 0.5 1";

  async function send(fields) {
    const reply = await command("label", { runs: ids, reason: textOf(reason), ...fields });
    reason.form.reset();
    await done();
    return reply;
  }

  const save = () =>
    send({
      sample: textOf(sample),
      grade: textOf(grade),
      score: numberOf(score),
      panel: panelOf(panel),
    });

  function exclude() {
    if (textOf(reason)) return send({ excluded: !single.excluded });
    reason.focus();
    throw new Refusal("That needs a reason.", "Give one, for the record.");
  }

  return form(
    save,
    single && field("Sample ID", sample),
    h("div", { class: "row" }, field("Grade", grade), field("Score", score), choices),
    field("Or the scores of a panel of five or more", panel),
    field("Reason (needed to change a value or to exclude)", reason),
    h(
      "div",
      { class: "row" },
      submit("Save label"),
      single && forms.button(single.excluded ? "Restore run" : "Exclude run", exclude),
    ),
    hint("A label is the true value from your own method. Empty fields stay as they are."),
  );
}

export function labelSheet(done) {
  const file = h("input", { type: "file", accept: ".csv,.tsv,.txt,.xlsx", required: true });
  const reason = input();
  async function send() {
    const [chosen] = file.files;
    const reply = await upload("labels", { name: chosen.name, reason: textOf(reason) }, chosen);
    file.form.reset();
    await done();
    return reply;
  }
  return foldedCard(
    "Labels from a sheet",
    hint("Columns: id (the run) or sample, with grade, score or panel. A faulty row stops it all."),
    form(
      send,
      field("Sheet (CSV or xlsx)", file),
      field("Reason (needed to change a value)", reason),
      submit("Apply labels", null),
    ),
  );
}

export function changeTable(changes) {
  const row = ({ run, at, text, reason }) => [runLink(run), moment(at), text, reason];
  return table(["Run", "When", "Change", "Reason"], changes.map(row), "changes");
}
