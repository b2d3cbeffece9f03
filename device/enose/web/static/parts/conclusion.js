// What a sample's runs come to, on its own view and on its certificate.

import { cautions, facts, h } from "../lib/dom.js";
import { figure, some, span } from "../lib/words.js";

const CONCLUSIONS = {
  pass: ["Pass", "good"],
  fail: ["Fail", "bad"],
  not_judged: ["Not judged against limits", "plain"],
  in_doubt: ["In doubt", "warn"],
  no_result: ["No result", "warn"],
};

export function conclusion(report) {
  const { grades, score, lines, limits } = report;
  const [words, tone] = CONCLUSIONS[report.conclusion];
  const counted = lines.filter((line) => !line.left_out).length;
  const spread =
    score?.sd != null && ` (mean of ${score.count}, standard deviation ${figure(score.sd)})`;
  return [
    h(
      "div",
      { class: "conclusion" },
      facts([
        [
          "Grade",
          grades.length > 1
            ? `Not agreed: ${grades.join(", ")}`
            : grades[0] && h("strong", grades[0]),
        ],
        ["Score", score && [h("strong", figure(score.mean)), spread]],
        ["Interval", score?.interval && span(score.interval)],
        ["Based on", `${counted} of ${some(lines.length, "run")}`],
        ["Limits", limits.join("; ")],
      ]),
      h("p", { class: `stamp ${tone}` }, words),
    ),
    cautions(report.cautions),
  ];
}
