// Samples as a list, one line each.

import { badge, h, line, table } from "../lib/dom.js";
import { moment, some } from "../lib/words.js";
import { sampleAddress } from "./trend.js";
import { needsMark } from "./verdict.js";

const meanText = ({ score, score_unit: unit }) => score && `${score.text} ${unit}`.trim();

/** A word, such as "good", stands alone. */
const gradesText = ({ grades }) =>
  grades.every((grade) => /^\p{L}{3}/u.test(grade))
    ? grades.join(", ")
    : `Grade${grades.length > 1 ? "s" : ""} ${grades.join(", ")}`;

export function sampleTable(samples, manyProducts) {
  const cells = (one) => {
    const name = one.sample ? h("bdi", one.sample) : `Run ${one.runs[0]}, no ID`;
    const [all, counted] = [one.runs.length, one.counted.length];
    return [
      line(h("a", { href: sampleAddress(one) }, name), manyProducts && h("small", one.product)),
      line(
        badge(one.said, one.tone),
        one.measured_early && badge("Measured early", "caution"),
        one.untimed && badge("Not timed", "caution"),
        needsMark(one) && badge("Simulated", "simulated"),
        one.conclusion === "not_judged" && one.reason_code !== "no_limits" && h("small", one.why),
        one.labels.length > 0 && h("small", `Label: ${one.labels.join(", ")}`),
      ),
      gradesText(one),
      meanText(one),
      counted && counted < all ? `${counted} of ${all} runs` : some(all, "run"),
      moment(one.last_at),
      one.operators.join(", "),
    ];
  };
  const scored = samples.find(({ score }) => score);
  const mean = scored && `Mean ${(!manyProducts && scored.score_name) || "score"}`;
  const header = ["Sample", "Conclusion", "Grade", mean, "Based on", "Last run", "Operator"];
  return table(header, samples.map(cells), "samples");
}

/** As in "20 samples: 14 PASS, 6 FAIL." */
export function tally(samples, more) {
  const counts = new Map();
  for (const { said } of samples) counts.set(said, (counts.get(said) ?? 0) + 1);
  const parts = [...counts]
    .sort((a, b) => b[1] - a[1])
    .map(([said, count]) => `${count} ${said}`.replaceAll(" ", "\u00a0"));
  return `${more ? "The newest " : ""}${some(samples.length, "sample")}: ${parts.join(", ")}.`;
}
