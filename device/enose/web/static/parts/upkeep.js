// Hours on the parts, logging a new one, and burn-in.

import { command } from "../lib/api.js";
import { card, h, hint, say } from "../lib/dom.js";
import { button, field, form, select, submit } from "../lib/forms.js";
import { status } from "../lib/status.js";
import { duration } from "../lib/words.js";

const HOURS = { heater_h: "Heaters", pump_h: "Pump", filter_h: "Filter" };

export function upkeep({ follow }, done = () => {}) {
  const figures = Object.keys(HOURS).map(() => h("strong"));
  const tiles = Object.values(HOURS).map((name, i) => h("div", figures[i], h("span", name)));
  const sensors = status().channels.map(({ name }) => [`sensor:${name}`, `Sensor ${name}`]);
  const part = select([["", "Choose…"], ["filter", "Filter"], ["pump", "Pump"], ...sensors]);
  part.required = true;

  async function confirmed(question, name, fields) {
    if (!confirm(question)) return null;
    const reply = await command(name, fields);
    part.value = "";
    await done();
    return reply;
  }

  function replaced() {
    const [kind, ...channel] = part.value.split(":");
    const cost =
      kind === "sensor" ? "Burn-in starts again, and a reference falls due." : "Its hours restart.";
    const question = `Log a new part: ${part.selectedOptions[0].text}? ${cost}`;
    return confirmed(question, "replaced", { part: kind, channel: channel.join(":") || null });
  }

  const declare = () =>
    confirmed("Have these sensors been heated for their whole burn-in time?", "declare_burnt_in");
  const left = hint();
  const burnIn = h("div", left, button("Declare burnt in", declare));

  follow(({ wear }) => {
    Object.keys(HOURS).forEach((key, i) => say(figures[i], `${wear[key].toFixed(1)} h`));
    burnIn.hidden = !wear.burn_in_left_h;
    const time = duration(3600 * wear.burn_in_left_h);
    say(left, `Burn-in has ${time} left. Until then runs are marked, and are not trained on.`);
  });
  return card(
    "Parts",
    h("div", { class: "tiles" }, tiles),
    form(replaced, h("div", { class: "row" }, field("New part", part), submit("Log swap", null))),
    burnIn,
  );
}
