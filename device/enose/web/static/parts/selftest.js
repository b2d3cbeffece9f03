// The self-test, and trying each output and the button by hand.

import { Refusal, command, get } from "../lib/api.js";
import { badge, card, fill, h, hint, say, table } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { capital } from "../lib/words.js";

const STATES = { ok: ["OK", "good"], warning: ["Warning", "warn"], fault: ["Fault", "bad"] };
const PRESS_WITHIN_MS = 15_000;

export function selfTest() {
  const found = h("div");
  async function examine() {
    const checks = await get("doctor");
    const rank = (check) => Object.keys(STATES).indexOf(check.state);
    const rows = checks
      .sort((a, b) => rank(b) - rank(a))
      .map(({ name, state, detail, remedy }) => [
        badge(...STATES[state]),
        [h("strong", `${name}:`), ` ${detail}`, remedy && hint(remedy)],
      ]);
    fill(found, table(["State", "Check"], rows, "checks"));
  }
  return card("Self-test", button("Run self-test", examine, "primary"), found);
}

export function outputs({ unit, follow, signal }) {
  const on = h("p");
  follow((now) => say(on, `On now: ${now.outputs_on.map(capital).join(", ") || "nothing"}.`));

  async function awaitPress() {
    const presses = async () => (await get("status", { listen: 1 })).presses;
    const [before, until] = [await presses(), Date.now() + PRESS_WITHIN_MS];
    while (Date.now() < until && !signal.aborted) {
      await new Promise((resolve) => setTimeout(resolve, 400));
      if ((await presses()) > before) return { message: "The button works." };
    }
    if (signal.aborted) return null;
    throw new Refusal("No press was seen.", "Check the button's wiring.");
  }

  const trying = (output) => button(capital(output), () => command("exercise", { output }));
  const pressable = unit.button && unit.rig === "hardware";
  return card(
    "Pump and valves",
    hint(
      "Switch one on for 3 s, and listen for it.",
      pressable && " After Button, press it within 15 s.",
    ),
    h("div", { class: "row" }, unit.outputs.map(trying), pressable && button("Button", awaitPress)),
    on,
  );
}
