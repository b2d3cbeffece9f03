// Pass and fail limits on grade and score.

import { command } from "../lib/api.js";
import { h, hint } from "../lib/dom.js";
import { checkbox, field, form, numberInput, numberOf, submit, tick } from "../lib/forms.js";

export function limitsForm(limits, known, done) {
  const grades = [...new Set([...known, ...limits.pass_grades])];
  const boxes = grades.map((grade) => checkbox(limits.pass_grades.includes(grade)));
  const [lowest, highest] = [limits.min_score, limits.max_score].map(numberInput);

  async function save() {
    const reply = await command("set_limits", {
      pass_grades: grades.filter((_, i) => boxes[i].checked),
      min_score: numberOf(lowest),
      max_score: numberOf(highest),
    });
    await done();
    return reply;
  }

  const ticks = grades.map((grade, i) => tick(grade, boxes[i]));
  return form(
    save,
    ticks.length > 0 && h("fieldset", { class: "inline" }, h("legend", "Grades that pass"), ticks),
    h("div", { class: "row" }, field("Lowest score", lowest), field("Highest score", highest)),
    submit("Save limits", null),
    hint("What is left empty is not tested. Limits apply to later runs, and to regraded ones."),
  );
}
