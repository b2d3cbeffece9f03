// Teach: collect labelled runs, see what is missing, train, and choose a model.

import { Refusal, command, get } from "../lib/api.js";
import {
  badge,
  card,
  cautions,
  columns,
  fill,
  h,
  heading,
  hint,
  link,
  say,
  table,
} from "../lib/dom.js";
import * as forms from "../lib/forms.js";
import { some } from "../lib/words.js";
import { gradeInput } from "../parts/labels.js";
import { models } from "../parts/models.js";
import { sampleInput } from "../parts/scanner.js";
import { simulator } from "../parts/simulator.js";
import { stage } from "../parts/stage.js";
import { standing } from "../parts/standing.js";
import { startRun } from "../parts/start.js";

const { button, field, form, numberOf, submit, textOf, tick } = forms;

function collecting(context, shown) {
  const [grade, choices] = gradeInput(context.unit.grades);
  const [sample, score, isNew] = [
    sampleInput(context.signal),
    forms.numberInput(),
    forms.checkbox(),
  ];
  const [typed, clear] = [() => textOf(sample), () => (sample.value = "")];
  const vials = standing(context, { typed, clear, choose });
  const next = h("p", { class: "next" });

  /** A vial that has stood still needs its grade. */
  function choose(id) {
    sample.value = id ?? "";
    grade.focus();
  }

  async function start() {
    const fields = { sample: typed(), grade: textOf(grade), score: numberOf(score) };
    if (!fields.grade && !fields.sample) {
      throw new Refusal("A run to teach needs a grade or a sample ID.", "Give one.");
    }
    shown.supersede();
    sample.select();
    await vials.use(fields.sample, () =>
      startRun({ kind: "teach", new_sample: isNew.checked, ...fields }),
    );
    sample.form.reset();
  }

  const element = card(
    "Collect a run",
    next,
    form(
      start,
      h("div", { class: "row" }, field("Grade", grade), field("Score (optional)", score), choices),
      field("Sample ID", sample),
      tick("With no ID: this is a new sample of that grade", isNew),
      submit("Teach run"),
      hint("Repeats of one lot share its ID. With only an ID, the label can come later."),
    ),
  );

  /** Offered and never filled in: a scan must not teach a grade that nobody chose. */
  function suggest(name) {
    function take() {
      grade.value = name;
      sample.focus();
    }
    fill(next, name && ["Grades take turns. Next: ", button(`Grade ${name}`, take, "small")]);
  }
  return { element, vials: vials.element, suggest };
}

function coverageTable({ runs, grades, advice }) {
  const rows = grades.map((taught) => [
    h("strong", taught.grade),
    taught.runs,
    taught.samples,
    taught.missing ? badge(taught.missing, "warn") : badge("Nothing", "good"),
  ]);
  return [
    rows.length > 0 && table(["Grade", "Runs", "Samples", "Missing"], rows),
    hint(`${some(runs, "labelled run")} to train on.`),
    cautions(advice),
  ];
}

function training({ follow, onChange }) {
  const train = button("Train a model", async () => void (await command("train")), "primary");
  const bar = h("progress", { max: 1, "aria-label": "Progress of training" });
  const [step, outcome] = [hint(), h("div", { role: "status" })];
  follow(({ training: now }) => {
    const running = now?.state === "running";
    train.disabled = running;
    bar.hidden = !running;
    bar.value = now?.progress ?? 0;
    say(step, running ? now.message : "");
  });
  onChange(
    ({ training: now }) => now?.state !== "running" && now,
    ({ training: now }) =>
      fill(
        outcome,
        now?.state === "failed" && h("p", { class: "alert fault" }, now.message),
        now?.state === "done" &&
          h(
            "p",
            `Model ${now.model_id} is trained. ${now.message} `,
            link("model", { id: now.model_id }, "Read its card"),
          ),
      ),
  );
  return [train, bar, step, outcome];
}

export default async function teach(context) {
  const shown = stage(context, "compact");
  const collect = collecting(context, shown);
  const taught = h("div");

  async function refresh() {
    const coverage = await get("teaching");
    fill(taught, coverageTable(coverage));
    collect.suggest(coverage.next_grade);
  }

  await context.keepFresh((now) => [now.last, !now.wear.burn_in_left_h], refresh);
  return [
    heading("Teach"),
    columns(
      [collect.element, collect.vials, simulator(context)],
      [shown.element, card("Taught so far", taught, training(context)), models(context)],
      "bench",
    ),
  ];
}
