// One vial of the worklist. Its parts are made once, so that they keep their place and the focus.

import { command } from "../lib/api.js";
import { h, line, say } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { countdown } from "../lib/words.js";

export function vialRow({ id, sample }, productInView, use) {
  const vials = [id];
  let [vial, readyAt, removedHere] = [null, 0, false];

  function startTimer() {
    const meant = !vial.ready_at || confirm(`Start the timer of ${sample} again?`);
    return meant && command("start_timers", { vials });
  }

  /** The row itself shows the change, where a toast would cover other rows. */
  async function toggle() {
    await command(removedHere ? "restore_vials" : "remove_vials", { vials });
    removedHere = !removedHere;
  }

  const [timer, take] = [button("", startTimer), button("Use", () => use(vial), "small")];
  const [remove, notes] = [button("", toggle, "small quiet remove"), h("small")];
  const placed = h("span", { class: "place" });
  const element = h("li", line(h("bdi", sample), notes), placed, timer, take, remove);

  function tick() {
    const left_s = Math.max(0, readyAt - Date.now()) / 1000;
    say(timer, !vial.ready_at ? "Start timer" : left_s ? countdown(left_s) : "Ready");
    timer.className = `small timer ${!vial.ready_at ? "" : left_s ? "neutral" : "good"}`;
  }

  /** `place` is "next", "waiting", "running", or "gone" once it has left the list. */
  function draw(place, now = vial) {
    if (now !== vial) [vial, readyAt] = [now, Date.now() + 1000 * now.wait_s];
    removedHere &&= place === "gone";
    const said = {
      next: "Next",
      running: "Measuring",
      gone: removedHere ? "Removed" : "Off the list",
    }[place];
    const which = [
      vial.replicates > 1 && `${vial.replicate} of ${vial.replicates}`,
      vial.grade && `teach grade ${vial.grade}`,
      vial.product !== productInView && vial.product,
    ];
    say(notes, which.filter(Boolean).join(" · "));
    say(placed, said ?? "");
    element.className = removedHere ? "gone removed" : place;
    timer.hidden = !vial.standing_s;
    say(remove, removedHere ? "Undo" : "×");
    remove.ariaLabel = remove.title = removedHere ? "Undo" : "Remove";
    tick();
  }
  return { element, draw, tick };
}
