// The run under way, or else the last one's verdict.

import { get, unlessRefused } from "../lib/api.js";
import { fill, h, link, runLink, say } from "../lib/dom.js";
import { capital, countdown, duration, stateText } from "../lib/words.js";
import { verdictPanel } from "./verdict.js";

const FRESH_S = 600;
const WATCHED_WITHIN_MS = 5000;

/** `supersede` greys the verdict once the operator has turned to another sample. */
export function stage({ unit, follow, onChange }, style = "") {
  const [what, left, doing] = ["top", "big", "detail"].map((name) => h("p", { class: name }));
  const bar = h("progress", { max: 1, "aria-label": "Progress of the run" });
  const waiting = h("div", { class: "panel waiting" }, what, left, doing, bar);
  const verdict = h("div", { role: "status" });
  const age = h("span");
  const element = h("section", { class: `stage ${style}` }, waiting, verdict);
  let [ticket, endedAt, runningAt, superseded] = [null, null, 0, false];

  function draw(run) {
    const top = h("span", run.sample ? h("bdi", run.sample) : "No sample ID");
    const certified = run.kind === "measure" && run.sample && run.id;
    fill(
      verdict,
      verdictPanel(run, (run.sample || run.kind === "measure") && top, [
        age,
        run.id && runLink(run.id, `Run ${run.id}`),
        certified && link("certificate", { id: run.sample }, "Certificate"),
      ]),
    );
  }

  async function showLast({ last }) {
    if (!last) return;
    if (ticket !== last.ticket) {
      endedAt = Date.now() - runningAt < WATCHED_WITHIN_MS ? Date.now() : null;
      superseded = false;
    }
    ticket = last.ticket;
    draw({ ...last, ...last.verdict, label_grade: last.taught });
    const stored = last.saved && (await get(`runs/${last.id}`).catch(unlessRefused));
    if (!stored || ticket !== last.ticket) return;
    // Of a run whose end this page did not see, only the start is known.
    const taken_s = unit.method.settle_s + unit.method.baseline_s + unit.method.sample_s;
    endedAt ??= Date.now() - 1000 * Math.max(0, stored.age_s - taken_s);
    draw(stored);
    showAge();
  }

  function showAge() {
    const age_s = endedAt ? (Date.now() - endedAt) / 1000 : 0;
    const stale = superseded || age_s > FRESH_S;
    const when = !endedAt ? "Time unknown" : age_s < 60 ? "Just now" : `${duration(age_s)} ago`;
    say(age, stale ? `Earlier result · ${when.toLowerCase()}` : when);
    element.classList.toggle("stale", stale);
  }

  onChange((now) => now.last, showLast);
  follow((now) => {
    const { job, seconds_left: left_s } = now;
    if (job && !now.lost) runningAt = Date.now();
    verdict.hidden = Boolean(job) || !now.last || now.state === "warming";
    waiting.hidden = !verdict.hidden;
    bar.hidden = !job;
    bar.value = now.progress ?? 0;
    say(
      what,
      job ? (job.sample ?? (job.kind === "measure" ? "No sample ID" : capital(job.kind))) : "",
    );
    say(left, left_s ? countdown(left_s) : stateText(now));
    const idle = now.model ? "" : "No model is active, so runs are stored without a grade.";
    say(doing, left_s ? stateText(now) : job ? "" : idle);
    showAge();
  });

  function supersede() {
    superseded = true;
    showAge();
  }
  return { element, supersede };
}
