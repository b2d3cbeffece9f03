// Adding samples to the worklist. Pasted text is sent as a file, so one reader takes both.

import { Refusal } from "../lib/api.js";
import { fill, folded, h } from "../lib/dom.js";
import * as forms from "../lib/forms.js";
import { vessel } from "../lib/status.js";
import { capital } from "../lib/words.js";

const { field } = forms;
const TYPING_MS = 300;

export function addVials(context) {
  const [ids, file] = [forms.textArea(), forms.fileInput(".csv,.tsv,.txt,.xlsx")];
  const replicates = forms.input({ type: "number", min: 1, max: 20, value: 1, required: true });
  const closed = forms.checkbox();
  const shown = h("div", { class: "preview", role: "status" });
  let [turn, typing] = [0, null];
  file.required = false;

  const pasted = () => ids.value.trim() && new File([ids.value], "The list");

  function send(more) {
    const [sheet, other] = [pasted(), ...file.files].filter(Boolean);
    if (!sheet || other) {
      throw new Refusal("The list needs sample IDs or a file.", "Give one of the two.");
    }
    const fields = { name: sheet.name, replicates: replicates.value, ...more };
    return context.upload("worklist", fields, sheet);
  }

  async function preview() {
    try {
      const { message, changes } = await send({ preview: 1 });
      const rows = changes.map((text) => h("li", h("bdi", text)));
      return [h("p", message), rows.length > 0 && h("ul", { class: "rows" }, rows)];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return !error.lasting && h("p", { class: "alert fault" }, `${error.message} ${error.remedy}`);
    }
  }

  async function update() {
    const mine = ++turn;
    const content = (pasted() || file.files.length > 0) && replicates.validity.valid && preview();
    const ready = await content;
    if (mine === turn) fill(shown, ready);
  }

  const asking = forms.onceForm(
    () => send({ start_timers: closed.checked }),
    field("Sample IDs, one on each line", ids),
    field("Or a file of IDs", file),
    field(`${capital(vessel())}s of each sample`, replicates),
    forms.tick(`The ${vessel()}s are closed: start their timers`, closed),
    forms.submit("Add to worklist"),
    shown,
  );
  for (const change of ["input", "reset"]) {
    asking.addEventListener(change, () => {
      clearTimeout(typing);
      typing = setTimeout(update, change === "input" ? TYPING_MS : 0);
    });
  }
  return folded("Add samples", asking);
}
