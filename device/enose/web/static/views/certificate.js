// The printable certificate of one sample.

import { get } from "../lib/api.js";
import { facts, fill, h, hint, link, table } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { UNSYNCED, moment, outcomeOf, scoreText, started, sureText } from "../lib/words.js";
import { conclusion } from "../parts/conclusion.js";
import { changeTable } from "../parts/labels.js";
import { modelName } from "../parts/models.js";

const SIMULATED = "Simulated: nothing was measured. This is not a result for any real sample.";

const zone = (iso) => ` UTC${iso.slice(19)}`;
const section = (title, ...children) => h("section", h("h2", title), children);

function runRow({ run, left_out: why }) {
  const { words, limit, result, detail } = outcomeOf(run);
  const figures = result
    ? [run.grade != null && sureText(run), run.score != null && `score ${scoreText(run)}`]
    : [];
  const said = [run.grade == null && result ? null : words, ...figures, limit?.toLowerCase()];
  const verdict = `${said
    .filter(Boolean)
    .join(", ")
    .replace(/^score/, "Score")}. ${detail ?? ""}`;
  return [
    String(run.id),
    started(run) + zone(run.started_at),
    [why && h("strong", `Not counted (${why}). `), verdict],
    run.model_id,
  ];
}

/** Replicates taken between the same checks share one row. */
function qualityRows(lines) {
  const shared = new Map();
  for (const { run, quality } of lines.filter((line) => line.quality.length)) {
    const key = JSON.stringify(quality);
    shared.set(key, [...(shared.get(key) ?? []), run.id]);
  }
  return [...shared].map(([key, ids]) => [
    ids.join(", "),
    JSON.parse(key).map((text) => h("p", text)),
  ]);
}

const methodText = ({ name, preparation, standing_s, flow_l_min, baseline_s, sample_s }) =>
  h(
    "p",
    h("strong", name),
    `: ${preparation} Standing time ${standing_s} s, flow ${flow_l_min} L/min, `,
    `baseline ${baseline_s} s, sample gas up to ${sample_s} s.`,
  );

const modelText = (model) =>
  h(
    "p",
    h("strong", modelName(model)),
    `, added ${moment(model.added_at)}${model.simulated ? ", trained on simulated runs" : ""}. `,
    model.headline,
  );

function sheet(report) {
  const { lines, changes, simulated } = report;
  const issued =
    moment(report.issued_at) + (report.clock_synced ? "" : "?") + zone(report.issued_at);
  const unsynced = !report.clock_synced || lines.some(({ run }) => !run.clock_synced);
  const checks = qualityRows(lines);
  const signature = (role) =>
    h("div", h("strong", role), h("span", "Name"), h("span", "Date and signature"));
  return [
    simulated && h("p", { class: "pretence" }, SIMULATED),
    h(
      "header",
      h(
        "div",
        h("h1", "Certificate of odour analysis"),
        h("p", { class: "identity" }, h("small", "Sample"), h("bdi", report.sample)),
      ),
      facts([
        ["Unit", report.unit],
        ["Software", `enose ${report.software}`],
        ["Issued", issued],
      ]),
    ),
    section(simulated ? "Simulated result" : "Result", conclusion(report)),
    section(
      "Runs",
      table(["Run", "Started", "Verdict", "Model"], lines.map(runRow), "lines"),
      report.score &&
        hint(
          "A run's score has its 90 % interval in brackets. The sample's interval spans those of its runs.",
        ),
      unsynced && hint(UNSYNCED, " Run numbers give the true order."),
    ),
    checks.length > 0 && section("Quality control", table(["Runs", "Checks"], checks)),
    section("Corrections and labels", changes.length ? changeTable(changes) : h("p", "None.")),
    section(
      "Method and model",
      report.methods.map(methodText),
      h("p", `Channels: ${report.channels.join(", ")}.`),
      report.models.map(modelText),
      hint(
        "Grades and scores are a model's estimates from gas sensors, and apply only to the sample as tested.",
      ),
    ),
    h("footer", signature("Tested by"), signature("Approved by")),
  ];
}

export default async function certificate({ params, keepFresh }) {
  const id = params.get("id") ?? "";
  const page = h("article", { class: "certificate" });

  async function refresh() {
    const report = await get("certificate", { sample: id });
    page.classList.toggle("simulated", report.simulated);
    fill(page, sheet(report));
  }

  /** Fetched afresh, since a check may have failed while the page lay open. */
  async function printFresh() {
    await refresh();
    print();
  }

  await keepFresh((now) => now.last, refresh);
  // For the margin of every printed page.
  document.documentElement.style.setProperty("--sample", `"Sample ${CSS.escape(id)}"`);
  const tools = [
    link("sample", { id }, "Back to the sample"),
    button("Print", printFresh, "primary"),
  ];
  return [h("div", { class: "row tools" }, tools), page];
}
