// Start-up, and the view that the address names.

import { get, takeToken, whenLockedOut } from "./lib/api.js";
import { card, fill, h, link } from "./lib/dom.js";
import { clearToast } from "./lib/forms.js";
import { firstStatus, follow, keepFresh, onChange } from "./lib/status.js";
import { drawFrame, markTab } from "./parts/frame.js";
import certificate from "./views/certificate.js";
import health from "./views/health.js";
import measure from "./views/measure.js";
import model from "./views/model.js";
import quality from "./views/quality.js";
import results from "./views/results.js";
import run from "./views/run.js";
import sample from "./views/sample.js";
import teach from "./views/teach.js";

const VIEWS = new Map([
  ["measure", [measure, "measure"]],
  ["results", [results, "results"]],
  ["run", [run, "results"]],
  ["sample", [sample, "results"]],
  ["certificate", [certificate, "results"]],
  ["teach", [teach, "teach"]],
  ["model", [model, "teach"]],
  ["quality", [quality, "quality"]],
  ["health", [health, "health"]],
]);

const main = document.getElementById("view");
let leaving = new AbortController();

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [name, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, tab] = VIEWS.get(name) ?? VIEWS.get("measure");
  const context = {
    params: new URLSearchParams(query),
    signal,
    follow: (act) => follow(act, signal),
    onChange: (part, act) => onChange(part, act, signal),
    keepFresh: (part, refresh) => keepFresh(part, refresh, signal),
  };
  markTab(tab);
  clearToast();
  fill(main);
  let content;
  try {
    content = await view({ ...context, unit: await get("unit") });
  } catch (error) {
    if (!error.remedy) throw error;
    const again = h("button", { onclick: show }, "Try again");
    const ways = h("div", { class: "row" }, again, link("results", {}, "Results"));
    content = card(null, h("h1", error.message), h("p", error.remedy), ways);
  }
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · enose`;
  (main.querySelector("[data-first]") ?? main).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function lockOut() {
  leaving.abort();
  const locked = document.getElementById("locked");
  fill(document.body, locked);
  locked.hidden = false;
  locked.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    location.hash = `token=${event.target.link.value.trim().split("token=").pop()}`;
  };
}

async function start() {
  whenLockedOut(lockOut);
  addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());
  if (!takeToken()) return lockOut();
  drawFrame();
  await firstStatus();
  addEventListener("hashchange", () => main.isConnected && show());
  show();
}

start();
