// Results: find runs, label them from a sheet, export them.

import { get } from "../lib/api.js";
import { address, card, columns, fill, h, heading, hint, say } from "../lib/dom.js";
import { attempt, button, input } from "../lib/forms.js";
import { exports } from "../parts/exports.js";
import { labelSheet } from "../parts/labels.js";
import { runTable } from "../parts/runtable.js";

const PAGE = 50;
const TYPING_MS = 250;

async function part(text, before) {
  if (text) return get("search", { text, before });
  const runs = await get("runs", { limit: PAGE, before });
  const more = runs.length === PAGE && runs.at(-1).id > 1;
  return { runs, before: more ? runs.at(-1).id : null };
}

export default function results({ params, signal, onChange }) {
  const query = input({
    type: "search",
    value: params.get("search"),
    placeholder: "Sample, run number or status",
    "aria-label": "Search",
  });
  const [list, state] = [h("div"), hint()];
  const older = button("Show older", () => extend(search));
  let [search, typing] = [null, null];
  older.hidden = true;

  /** The unit looks through a stretch of runs at a time, so a rare match takes several requests. */
  async function extend(mine) {
    const wanted = mine.found.size + PAGE;
    do {
      const { runs, before } = await part(mine.text, mine.before);
      if (mine !== search || signal.aborted) return;
      mine.before = before;
      for (const run of runs) mine.found.set(run.id, run);
      const found = [...mine.found.values()].sort((a, b) => b.id - a.id);
      if (runs.length || !found.length) fill(list, found.length > 0 && runTable(found));
      const none = mine.text ? "No run matches." : "There are no runs yet.";
      const searching = before && found.length < wanted;
      say(state, searching ? `Searching before run ${before}…` : found.length ? "" : none);
      older.hidden = !before || searching;
    } while (mine.before && mine.found.size < wanted);
  }

  function restart() {
    if (signal.aborted) return null;
    search = { text: query.value.trim(), before: null, found: new Map() };
    return attempt(() => extend(search));
  }

  query.oninput = () => {
    history.replaceState(null, "", address("results", query.value ? { search: query.value } : {}));
    clearTimeout(typing);
    typing = setTimeout(restart, TYPING_MS);
  };
  // Someone who has paged back is reading, and keeps their place.
  onChange(
    (now) => now.last,
    () => search?.found.size > PAGE || restart(),
  );
  return [
    heading("Results", query),
    columns(labelSheet(restart), exports()),
    card(null, list, state, older),
  ];
}
