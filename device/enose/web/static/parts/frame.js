// What every view has around it: tabs, the unit's state, Stop, and whatever is wrong.

import { command } from "../lib/api.js";
import { badge, fill, h, link, say } from "../lib/dom.js";
import { attempt } from "../lib/forms.js";
import { follow, onChange, poll } from "../lib/status.js";
import { capital, stateText } from "../lib/words.js";

const TABS = ["measure", "results", "teach", "quality", "health"];

export function drawFrame() {
  const [name, simulated] = [h("strong"), badge("Simulated", "simulated")];
  const state = h("span", { class: "state" });
  // Never disabled or busy: it must work whatever the page believes.
  const onclick = () => attempt(() => command("stop")).then(poll);
  const stop = h("button", { class: "stop", onclick }, "Stop");
  simulated.hidden = true;
  fill(
    document.getElementById("frame"),
    h("div", { class: "unit" }, h("img", { src: "/static/icon.svg", alt: "" }), name, simulated),
    h(
      "nav",
      { "aria-label": "Views" },
      TABS.map((tab) => link(tab, {}, capital(tab))),
    ),
    state,
    stop,
  );
  const lost = h("p", { class: "alert lost", role: "alert" });
  const problems = h("div", { role: "status" });
  fill(document.getElementById("alerts"), lost, problems);

  follow((now) => {
    document.body.classList.toggle("offline", Boolean(now.lost));
    const since = now.lost?.toLocaleTimeString();
    say(
      lost,
      since ? `No connection to the unit since ${since}. What is shown may be out of date.` : "",
    );
    say(state, now.lost ? "No connection" : stateText(now));
    state.dataset.state = now.lost ? "fault" : now.state;
    say(name, now.unit ?? "enose");
    simulated.hidden = !now.simulated;
    stop.classList.toggle("needed", Boolean(now.job || now.outputs_on?.length));
  });
  onChange(
    (now) => now.problems,
    (now) => fill(problems, now.problems.map(alert)),
  );
}

const alert = ({ title, cause, remedy, severity }) =>
  h("p", { class: `alert ${severity}` }, h("strong", title), ` ${cause} ${remedy}`);

export function markTab(tab) {
  for (const anchor of document.querySelectorAll("nav a")) {
    anchor.ariaCurrent = anchor.hash === `#/${tab}` ? "page" : null;
  }
}
