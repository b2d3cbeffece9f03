// A model's card.

import { download, get } from "../lib/api.js";
import { card, fill, h, heading, hint, table } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { moment } from "../lib/words.js";
import { activate, modelMarks, modelName } from "../parts/models.js";

const section = ({ title, lines, table: [header, ...rows] }) =>
  card(
    title,
    lines.map((line) => h("p", line)),
    header && table(header, rows),
  );

export default async function model({ params, onChange }) {
  const shown = await get(`models/${Number(params.get("id"))}`);
  const choice = h("div", { class: "row" });
  onChange(
    (now) => now.model,
    (now) => {
      const active = now.model?.id === shown.id;
      fill(choice, modelMarks(shown, active), !active && activate(shown, "primary"));
    },
  );
  return [
    heading(
      modelName(shown),
      choice,
      button("Download", () => download(`models/${shown.id}/file`)),
    ),
    hint(`Added ${moment(shown.added_at)}.`),
    h("div", { class: "flow" }, shown.sections.map(section)),
  ];
}
