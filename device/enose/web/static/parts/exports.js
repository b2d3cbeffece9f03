// Results and runs as files.

import { download } from "../lib/api.js";
import { foldedCard, h, hint } from "../lib/dom.js";
import { button, field, input, textOf } from "../lib/forms.js";

export function exports() {
  const [first, last] = ["first", "last"].map((end) =>
    input({ inputmode: "numeric", placeholder: `the ${end}` }),
  );
  const saving = (text, name) =>
    button(text, () => download(`export/${name}`, { first: textOf(first), last: textOf(last) }));
  return foldedCard(
    "Export",
    hint("Results open in Excel. The zip holds each run's readings, and a sheet to train on."),
    h("div", { class: "row" }, field("From run", first), field("To run", last)),
    h(
      "div",
      { class: "row" },
      saving("Results (xlsx)", "results.xlsx"),
      saving("Results (CSV)", "results.csv"),
      saving("Runs (zip)", "runs.zip"),
    ),
  );
}
