// A run's outcome, large or in a line.

import { badge, h } from "../lib/dom.js";
import { outcomeOf, scoreText, span, sureText } from "../lib/words.js";

export function verdictPanel(run, top, bottom) {
  const { words, tone, detail, limit, result } = outcomeOf(run);
  const big = h("p", { class: "big" }, words);
  big.style.setProperty("--letters", words.length);
  const figures =
    run.grade == null
      ? [run.interval && `90 % interval: ${span(run.interval)}`]
      : [run.score != null && `Score ${scoreText(run)}`, sureText(run)];
  const taught = run.kind === "teach" && run.label_grade && `Labelled as grade ${run.label_grade}.`;
  return h(
    "div",
    { class: `panel verdict ${tone}` },
    h("p", { class: "top" }, top, marks(run)),
    big,
    limit && h("p", { class: "limit" }, limit),
    h("p", { class: "detail" }, result ? figures.filter(Boolean).join(" · ") : (detail ?? taught)),
    h("p", { class: "bottom" }, [bottom]),
  );
}

export function verdictLine(run) {
  const { words, tone, limit, result } = outcomeOf(run);
  const score = run.grade == null ? run.interval && `(${span(run.interval)})` : scoreText(run);
  return h(
    "span",
    { class: "line" },
    result ? [h("strong", words), score && h("span", score)] : badge(words, tone),
    limit && badge(limit, tone),
    marks(run),
  );
}

const marks = (run) => [
  run.saved === false && badge("Not saved", "bad"),
  run.status === "ok" && run.failed_later && badge("In doubt", "warn"),
  run.excluded && badge("Excluded", "warn"),
  run.burnt_in === false && badge("Burn-in", "warn"),
  run.rig === "replay" && badge("Replayed", "simulated"),
  run.simulated && badge("Simulated", "simulated"),
];
