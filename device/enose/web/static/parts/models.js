// The unit's models: choosing one, going back, and taking one in.

import { command, get, upload } from "../lib/api.js";
import { badge, card, fill, h, hint, link } from "../lib/dom.js";
import { button, field, form, submit } from "../lib/forms.js";
import { status } from "../lib/status.js";
import { moment } from "../lib/words.js";

export const modelName = (model) => `Model ${model.id} (${model.name})`;

export const modelMarks = (model, active) => [
  active && badge("Active", "good"),
  model.simulated && badge("Simulated", "simulated"),
  model.trusted && badge("Own pipeline", "warn"),
];

export const activate = (model, style) =>
  button("Activate", () => command("use_model", { id: model.id }), style);

export function models({ keepFresh }) {
  const list = h("div");
  const file = h("input", { type: "file", required: true });

  const item = (model, active) =>
    h(
      "li",
      h(
        "div",
        h(
          "p",
          { class: "line" },
          link("model", { id: model.id }, modelName(model)),
          modelMarks(model, active),
        ),
        hint(`${moment(model.added_at)} · ${model.headline}`),
      ),
      !active && activate(model, "small"),
    );

  async function refresh() {
    const { models: all, history } = await get("models");
    fill(
      list,
      all.length
        ? h(
            "ul",
            { class: "models" },
            all.reverse().map((model) => item(model, model.id === status().model?.id)),
          )
        : hint("There is none yet."),
      history.length > 1 &&
        button(`Go back to model ${history[0]}`, () => command("previous_model")),
    );
  }

  async function add() {
    const reply = await upload("models", {}, file.files[0]);
    file.form.reset();
    await refresh();
    return reply;
  }

  keepFresh((now) => [now.model, now.training?.model_id], refresh);
  const adding = h(
    "div",
    { class: "row" },
    field("Model file (.enose)", file),
    submit("Add model", null),
  );
  return card("Models", list, form(add, adding));
}
