// Figures, times and verdicts as people read them.

export const capital = (text) => text[0].toUpperCase() + text.slice(1).replaceAll("_", " ");

export const some = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

export const figure = (value) =>
  Math.abs(value) >= 99.95 ? value.toFixed(0) : value.toPrecision(3);

export const span = ([low, high]) => `${figure(low)} to ${figure(high)}`;

export const scoreText = ({ score, interval }) =>
  score == null ? null : figure(score) + (interval ? ` (${span(interval)})` : "");

export const sureText = ({ confidence }) =>
  confidence ? `${Math.round(100 * Math.min(confidence, 0.99))} % sure` : null;

export function countdown(seconds) {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function duration(seconds) {
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800
    ? `${Math.round(seconds / 3600)} h`
    : `${Math.round(seconds / 86_400)} days`;
}

/** The unit's own local time, as it was stored. */
export const moment = (iso) => iso.slice(0, 16).replace("T", " ");

export const started = (run) => moment(run.started_at) + (run.clock_synced ? "" : "?");

export const UNSYNCED = "? marks a time from a clock that was not synchronised.";

const STATES = { warming: "Warming up", purge: "Flushing", sample: "Sampling" };

export const stateText = (now) => STATES[now.state] ?? capital(now.state);

const REFUSALS = {
  borderline: ["Borderline", "warn"],
  unknown: ["Unknown", "warn"],
  no_sample: ["No sample", "warn"],
  invalid: ["Invalid", "warn"],
  held: ["Held", "warn"],
  ungraded: ["Not graded", "plain"],
};

/** What a run came to. Only an `ok` measurement has a `result`; a best guess is never shown. */
export function outcomeOf(run) {
  if (run.outcome === "running") return { words: "Under way", tone: "plain" };
  if (run.outcome !== "complete") {
    return { words: capital(run.outcome), tone: "warn", detail: run.reason };
  }
  if (run.kind === "blank" || run.kind === "reference") {
    const [how, tone] = { true: ["passed", "good"], false: ["failed", "bad"] }[run.passed] ?? [];
    if (how) return { words: `${capital(run.kind)} ${how}`, tone, detail: run.check?.detail };
  }
  if (run.kind !== "measure" && run.status !== "invalid") {
    return { words: run.kind === "teach" ? "Taught" : "Reference recorded", tone: "plain" };
  }
  if (run.status !== "ok") {
    const [words, tone] = REFUSALS[run.status];
    return { words, tone, detail: run.reason };
  }
  const words = run.grade == null ? `Score ${figure(run.score)}` : `Grade ${run.grade}`;
  const [limit, tone] = { true: ["Pass", "good"], false: ["Fail", "bad"] }[run.passed] ?? [];
  if (run.failed_later) return { words, tone: "warn", limit, result: true };
  return { words, tone: tone ?? "result", limit, result: true };
}
