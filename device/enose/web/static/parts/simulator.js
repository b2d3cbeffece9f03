// On a simulated unit: what is in the vial, and what is broken.

import { command } from "../lib/api.js";
import { card, h, hint } from "../lib/dom.js";
import { attempt, field, select, textOf } from "../lib/forms.js";
import { vessel } from "../lib/status.js";
import { plain } from "../lib/words.js";

export function simulator({ unit }) {
  const now = unit.simulator;
  if (!now) return null;
  const named = (name) => [name, /^\d/.test(name) ? `Grade ${name}` : plain(name)];
  const vial = select([["", "By sample ID"], ...now.vials.map(named)], now.vial);
  const fault = select([["", "None"], ...now.faults.map(named)], now.fault);
  vial.onchange = fault.onchange = () =>
    attempt(() => command("simulate", { vial: textOf(vial), fault: textOf(fault) }));
  const element = card(
    "Simulator",
    h("div", { class: "row" }, field(plain(vessel()), vial), field("Fault", fault)),
    hint(`Nothing here is measured. Runs go at ${now.speed} times real time.`),
  );
  element.classList.add("pretend");
  return element;
}
