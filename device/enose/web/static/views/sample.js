// One sample: its conclusion, its replicates, and another sample or a grade beside them.

import { unlessRefused } from "../lib/api.js";
import { address, badge, boxes, card, columns, facts, fill, h, heading, hint } from "../lib/dom.js";
import { cautions, line, link, refill, row } from "../lib/dom.js";
import {
  attempt,
  field,
  form,
  input,
  offer,
  reasoned,
  select,
  submit,
  textOf,
} from "../lib/forms.js";
import { status } from "../lib/status.js";
import { some } from "../lib/words.js";
import { MOST_RUNS, comparison } from "../parts/comparison.js";
import { differences } from "../parts/differences.js";
import { changeTable, corrections, labelForm } from "../parts/labels.js";
import { runTable } from "../parts/runtable.js";

const OFFERED = 100;

/** The newest runs that have a whole curve, without those excluded if there are others. */
function worthDrawing(runs) {
  const whole = runs.filter((run) => run.outcome === "complete");
  const kept = whole.filter((run) => !run.excluded);
  return (kept.length ? kept : whole).slice(-MOST_RUNS).map(({ id }) => id);
}

function result(
  { document: { conclusion, results }, cautions: texts },
  { certificates, sample },
  product,
) {
  const decided = !sample || ["pass", "fail"].includes(sample.conclusion);
  const issued = certificates.map((number) => link("certificate", { number }, `No. ${number}`));
  return [
    h(
      "div",
      { class: "conclusion" },
      h("p", { class: `stamp ${conclusion.tone}` }, conclusion.headline),
      h("p", decided ? conclusion.sentences.join(" ") : sample.why),
    ),
    facts([["Product", product], ...results, ["Certificates", issued.length > 0 && line(issued)]]),
    cautions(texts),
  ];
}

function renaming({ command, productId }, sample) {
  const to = input({ value: sample, required: true });
  async function rename(reason) {
    const reply = await command("rename_sample", { sample, to: to.value, reason });
    location.replace(address("sample", { id: textOf(to), product_id: productId }));
    return reply;
  }
  const why = "All its runs, stored or waiting, take the new ID. Certificates disclose the change.";
  return reasoned("Correct the sample ID", why, "Correct ID", rename, field("Right ID", to));
}

/** For a product with one grade, when the model refused the sample or may leave it out as odd. */
function teachingAsGood({ command }, id, runs, product) {
  const doubted = (run) => (run.status === "unknown" || run.label_grade) && !run.admitted;
  if (!runs.some(doubted) || product.known_grades.length !== 1) return null;
  const why =
    "The unit learns this sample, and trains again. Samples that smell like it will pass.";
  const teach = (reason) => command("teach_good", { sample: id, reason });
  return reasoned("This sample is good", why, "Teach it and train", teach);
}

export default async function sample(context) {
  const { params, product: name, get, signal } = context;
  const id = params.get("id") ?? "";
  const its = { id, product_id: context.productId };
  const [summary, replicates, history, labelling, correcting, marks, why, good] = boxes(8);
  const pictures = h("div", { class: "stack" }, hint("Drawing the curves…"));
  const [other, others] = [
    input({ list: "others", value: params.get("with") }),
    h("datalist", { id: "others" }),
  ];
  const grade = select([]);
  replicates.className = "replicates";
  let [own, product, taught, drawnFrom] = [null, null, [], null];
  let beside = { with: params.get("with"), grade: params.get("grade") };

  async function drawPictures() {
    const groups = [{ name: id, runs: worthDrawing(own.runs) }];
    const latest = taught.find((one) => one.grade === beside.grade)?.latest;
    if (latest) groups.push({ name: `Taught as grade ${beside.grade}`, runs: latest });
    if (beside.with) {
      const { runs } = await get("sample", { sample: beside.with });
      groups.push({ name: beside.with, runs: worthDrawing(runs) });
    }
    const unknown = own.runs.findLast((run) => run.status === "unknown" && !run.excluded);
    const key = JSON.stringify([groups, product.active_model, unknown?.id]);
    if (key === drawnFrom) return;
    drawnFrom = key;
    const drawn = await comparison(groups, product.active_model);
    if (key !== drawnFrom || signal.aborted) return;
    fill(pictures, drawn);
    fill(why, unknown && (await differences(unknown.id)));
  }

  async function compare(choice) {
    if (choice.with) await get("sample", { sample: choice.with });
    beside = choice;
    [other.value, grade.value] = [choice.with ?? "", choice.grade ?? ""];
    window.history.replaceState(null, "", address("sample", { ...its, ...choice }));
    await drawPictures();
  }

  async function refresh() {
    let report, coverage;
    [own, report, product, coverage] = await Promise.all([
      get("sample", { sample: id }),
      get("certificate", { sample: id }),
      context.details(),
      get("teaching"),
    ]);
    const { runs } = own;
    fill(marks, report.simulated && badge("Simulated", "simulated"));
    refill(summary, [report.document, own.certificates], () => result(report, own, name));
    refill(good, [runs, product], () => teachingAsGood(context, id, runs, product));
    refill(replicates, runs, () => runTable(runs, product.id));
    refill(history, report.changes, () => changeTable(report.changes));
    const title = `Label this sample (${some(runs.length, "run")})`;
    const ids = runs.map((run) => run.id);
    refill(
      labelling,
      [ids, product],
      () => ids.length > 0 && card(title, labelForm(runs, product)),
    );
    refill(
      correcting,
      [runs, product, status().products],
      () => ids.length > 0 && [renaming(context, id), corrections(runs, product)],
    );
    taught = coverage.grades.filter((one) => one.latest.length);
    offer(grade, [["", "None"], ...taught.map((one) => one.grade)], beside.grade);
    drawPictures().catch((error) => {
      unlessRefused(error);
      drawnFrom = null;
      fill(pictures, hint(error.message));
    });
  }

  async function offerOthers() {
    const { samples } = await get("samples", { limit: OFFERED });
    offer(
      others,
      samples.flatMap((one) => (one.sample && one.sample !== id ? one.sample : [])),
    );
  }

  await context.keepFresh(refresh);
  other.onfocus = () => offerOthers().catch(unlessRefused);
  grade.onchange = () => attempt(() => compare({ grade: grade.value }));
  const choosing = form(
    () => compare({ with: textOf(other) }),
    row(
      field("Another sample", other),
      others,
      submit("Compare", null),
      field("Or a taught grade", grade),
    ),
  );
  const certificate = link("certificate", its, "Certificate", "button primary");
  return [
    heading(["Sample ", h("bdi", id)], marks, certificate),
    columns(card("Result", summary, good), card("Replicates", replicates)),
    why,
    card("Compare with", choosing),
    pictures,
    columns(labelling, [card("Correct", correcting), card("History", history)]),
  ];
}
