// The run under way, or else the last one's verdict.

import { get, unlessRefused } from "../lib/api.js";
import { h, link, refill, runLink, say } from "../lib/dom.js";
import { records, status } from "../lib/status.js";
import { capital, duration, timeLeft } from "../lib/words.js";
import { verdictPanel } from "./verdict.js";

const FRESH_S = 600;
const WATCHED_WITHIN_MS = 5000;

const subject = ({ sample, kind, product }) => [
  (sample || kind === "measure") && h("bdi", sample ?? "No sample ID"),
  product && h("small", product),
];

/** `supersede` greys the verdict once the operator has turned to another sample. */
export function stage({ unit, product, follow, onChange, keepFresh }, style = "", below = null) {
  const [what, left, doing] = ["top", "big", "detail"].map((name) => h("p", { class: name }));
  const bar = h("progress", { max: 1, "aria-label": "Progress of the run" });
  const waiting = h("div", { class: "panel waiting" }, what, left, doing, bar);
  const verdict = h("div", { role: "status" });
  const age = h("span");
  const element = h("section", { class: `stage ${style}` }, waiting, verdict, below);
  let [shown, endedAt, runningAt, superseded] = [null, null, 0, false];

  function draw(run) {
    if (shown?.id !== run.id || !run.id) {
      endedAt = Date.now() - runningAt < WATCHED_WITHIN_MS ? Date.now() : null;
      superseded = !endedAt && Boolean(run.product) && run.product !== product;
    }
    shown = run;
    // Of a run whose end this page did not see, only the start is known.
    const taken_s = unit.method.settle_s + unit.method.baseline_s + unit.method.sample_s;
    if (run.age_s != null) endedAt ??= Date.now() - 1000 * Math.max(0, run.age_s - taken_s);
    const its = run.id &&
      run.sample &&
      run.product && { id: run.sample, product_id: run.product_id };
    const ways = [
      run.id && runLink(run.id, `Run ${run.id}`),
      run.id && run.status === "unknown" && runLink(run.id, "Which channels differ"),
      its && link("sample", its, "Sample"),
      its && run.kind === "measure" && link("certificate", its, "Certificate"),
    ];
    refill(verdict, { ...run, age_s: 0 }, () => verdictPanel(run, subject(run), [age, ways]));
    arrange(status());
  }

  /** A daemon that has restarted has no last result, but its records do. */
  async function refresh() {
    const { last } = status();
    if (last && !last.saved) return;
    const newest = last ? [last] : await get("runs", { limit: 2, all_products: 1 });
    const id = newest.find(({ outcome }) => outcome !== "running")?.id;
    const stored = id && (await get(`runs/${id}`).catch(unlessRefused));
    if (!stored || status().last?.ticket !== last?.ticket) return;
    // The live words also allow for the sample's other runs.
    draw({ ...stored, words: status().last?.words ?? stored.words });
  }

  function arrange(now) {
    const [{ job, prompt_text: prompt }, time] = [now, timeLeft(now)];
    if (job && !now.lost) runningAt = Date.now();
    verdict.hidden = Boolean(job) || !shown || now.state === "warming";
    waiting.hidden = !verdict.hidden && !prompt;
    waiting.classList.toggle("asking", Boolean(prompt));
    bar.hidden = !job;
    bar.value = now.progress ?? 0;
    refill(what, job, () => job && [job.kind !== "measure" && capital(job.kind), subject(job)]);
    const modelless = !job && !now.model && now.product?.name === product;
    const idle = modelless ? "No model is active, so runs are stored without a grade." : "";
    say(left, prompt ?? (time || now.doing));
    const away = now.state === "warming" && !now.pumped ? ". Keep samples away." : "";
    say(doing, time && !prompt ? now.doing + away : idle);

    const age_s = endedAt ? (Date.now() - endedAt) / 1000 : 0;
    const stale = superseded || age_s > FRESH_S;
    const when = !endedAt ? "Time unknown" : age_s < 120 ? "Just now" : `${duration(age_s)} ago`;
    say(age, stale ? `Earlier result · ${when.toLowerCase()}` : when);
    element.classList.toggle("stale", stale);
  }

  onChange(
    (now) => now.last,
    ({ last }) => last && draw({ ...last, ...last.verdict }),
  );
  keepFresh(refresh, (now) => [records(now), now.last]);
  follow(arrange);

  function supersede() {
    superseded = true;
    arrange(status());
  }
  const reveal = () => element.scrollIntoView({ block: "nearest" });
  return { element, supersede, reveal };
}
