// The vials that wait on the unit, with their headspace timers.

import { command, get } from "../lib/api.js";
import { card, folded, h, hint, refill, row, say } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { records, status, vessel } from "../lib/status.js";
import { duration, some } from "../lib/words.js";
import { addVials } from "./addvials.js";
import { vialRow } from "./vialrow.js";

const LISTED = 8;

/** A vial that leaves keeps its row until a run starts or one is added, so that no row moves. */
function vialList(product, use) {
  const [first, rest] = [0, 1].map(() => h("ul", { class: "vials" }));
  const [more, empty] = [folded("", rest), hint("No sample is waiting.")];
  const rows = new Map();
  let [waiting, ticket] = [[], null];

  const ids = (vials) => ({ vials: vials.map(({ id }) => id) });
  const untimed = () => waiting.filter((vial) => vial.standing_s && !vial.ready_at);
  const startAll = button("Start all timers", () => command("start_timers", ids(untimed())));
  const removeAll = button("Remove all", async () => {
    const these = ids(waiting);
    const reply = await command("remove_vials", these);
    return { ...reply, offer: ["Undo", () => command("restore_vials", these)] };
  });
  [startAll.className, removeAll.className] = ["small", "small quiet"];
  const forAll = row(startAll, removeAll);

  function arrange(vials) {
    const kept = new Map(rows);
    rows.clear();
    for (const vial of vials.toSorted((a, b) => a.id - b.id)) {
      rows.set(vial.id, kept.get(vial.id) ?? vialRow(vial, product, use));
    }
    for (const [id, { element }] of kept) if (!rows.has(id)) element.remove();
    [...rows.values()].forEach(({ element }, i) => {
      const [list, place] = i < LISTED ? [first, i] : [rest, i - LISTED];
      if (list.children[place] !== element) list.insertBefore(element, list.children[place]);
    });
    more.hidden = rows.size <= LISTED;
    say(more.firstChild, some(rest.children.length, `more ${vessel()}`));
    [empty.hidden, forAll.hidden] = [rows.size > 0, rows.size < 2];
  }

  function draw(vials) {
    const now = status();
    const started = now.ticket && now.ticket !== ticket;
    ticket = now.ticket ?? ticket;
    if (started || !rows.size || vials.some(({ id }) => !rows.has(id))) arrange(vials);
    waiting = vials.filter(({ id }) => id !== now.job?.vial);
    const byId = new Map(vials.map((vial) => [vial.id, vial]));
    for (const [id, one] of rows) {
      const place = id === now.job?.vial ? "running" : id === waiting[0]?.id ? "next" : "waiting";
      one.draw(byId.has(id) ? place : "gone", byId.get(id));
    }
    [startAll.disabled, removeAll.disabled] = [!untimed().length, !waiting.length];
    startAll.hidden = vials.length > 0 && !vials.some((vial) => vial.standing_s);
  }

  arrange([]);
  const tick = () => rows.forEach((one) => one.tick());
  return { element: h("div", empty, first, more, forAll), draw, tick };
}

/** `use(vial)` takes a vial, and `typed()` gives the ID and any grade for a timer, or refuses. */
export function worklist(context, { use, typed, clear }) {
  const [notes, timing] = [h("p", { class: "notes" }), h("div")];
  const list = vialList(context.product, use);

  async function startTimer() {
    const reply = await context.command("start_timers", typed());
    clear();
    return reply;
  }

  async function refresh() {
    const [vials, { method }] = await Promise.all([get("worklist"), context.details()]);
    list.draw(vials);
    say(notes, method.preparation);
    const how = `Close the ${vessel()}, enter its ID above, and let it stand for ${duration(method.standing_s)}.`;
    refill(
      timing,
      how,
      () => method.standing_s > 0 && [hint(how), button("Start headspace timer", startTimer)],
    );
  }

  context.keepFresh(refresh, (now) => [records(now), now.worklist.next, now.job?.vial]);
  context.follow(list.tick);
  return card("Preparation and worklist", notes, timing, list.element, addVials(context));
}
