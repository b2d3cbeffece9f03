// The method's preparation notes, and a headspace timer for each closed vial.

import { Refusal } from "../lib/api.js";
import { card, fill, h, hint, say } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { countdown, duration } from "../lib/words.js";

/** Each vial's sample ID, and when it will have stood long enough. They outlast a reload. */
const saved = () => JSON.parse(localStorage.getItem("vials") ?? "[]");

export function standing({ unit, signal }, { typed, clear, choose }) {
  const { preparation, standing_s } = unit.method;
  const list = h("ul", { class: "vials" });
  const leftS = (vial) => Math.max(0, (vial.due - Date.now()) / 1000);
  let [clocks, warnedOf] = [[], null];

  function keep(vials) {
    localStorage.setItem("vials", JSON.stringify(vials));
    draw();
  }

  const remove = (vial) => keep(saved().filter((other) => other.due !== vial.due));

  function draw() {
    clocks = saved().map((vial) => [vial, h("span", { role: "timer" })]);
    const items = clocks.map(([vial, clock]) =>
      h(
        "li",
        h("bdi", vial.sample ?? "No sample ID"),
        clock,
        button("Use", () => choose(vial.sample), "small"),
        button("Remove", () => remove(vial), "small quiet"),
      ),
    );
    fill(list, items);
    tick();
  }

  function tick() {
    for (const [vial, clock] of clocks) {
      say(clock, leftS(vial) ? countdown(leftS(vial)) : "Ready");
      clock.className = `badge ${leftS(vial) ? "plain" : "good"}`;
    }
  }

  function start() {
    keep([...saved(), { sample: typed(), due: Date.now() + 1000 * standing_s }]);
    clear();
  }

  /** Start a run of this sample's oldest vial. One that is not ready takes a second try. */
  async function use(sample, startRun) {
    const vial = saved().find((one) => one.sample === sample);
    if (vial && leftS(vial) && warnedOf !== vial.due) {
      warnedOf = vial.due;
      const cause = `This vial must stand for another ${countdown(leftS(vial))}.`;
      throw new Refusal(cause, "Wait, or start it again to measure it anyway.");
    }
    await startRun();
    if (vial) remove(vial);
  }

  const timer = setInterval(tick, 500);
  signal.addEventListener("abort", () => clearInterval(timer));
  addEventListener("storage", draw, { signal });
  draw();
  const timing = [
    hint(
      `Close the vial, enter its ID, and let it stand for ${standing_s % 60 ? `${standing_s} s` : duration(standing_s)}.`,
    ),
    button("Start headspace timer", start),
    list,
  ];
  const notes = preparation && h("p", { class: "notes" }, preparation);
  return {
    element: (notes || standing_s > 0) && card("Preparation", notes, standing_s > 0 && timing),
    use,
  };
}
