// Inputs, and telling the user how an action went.

import { Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { poll } from "./status.js";

const TOAST_MS = 6000;
const toast = document.getElementById("toast");
let toastTimer = null;

/** A failure stays until it is dismissed. */
function tell(text, failed) {
  clearTimeout(toastTimer);
  const dismiss = h("button", { onclick: clearToast, "aria-label": "Dismiss" }, "×");
  fill(toast, h("div", { class: failed ? "failed" : "done" }, h("p", text), dismiss));
  if (!failed) toastTimer = setTimeout(clearToast, TOAST_MS + 40 * text.length);
}

export const clearToast = () => fill(toast);

/** Run an action, and show its `message` or its refusal. */
export async function attempt(act, control) {
  if (control?.ariaBusy) return;
  if (control) clearToast();
  if (control) control.ariaBusy = "true";
  try {
    const reply = await act();
    if (reply?.message) tell(reply.message, false);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    tell(`${error.message} ${error.remedy}`, true);
  } finally {
    if (control) control.ariaBusy = null;
  }
  if (control) poll();
}

export const button = (text, act, style) =>
  h("button", { type: "button", class: style, onclick: (e) => attempt(act, e.target) }, text);

export function form(act, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(act, event.target);
  };
  return h("form", { onsubmit }, children);
}

export const submit = (text, style = "primary") => h("button", { class: style }, text);

export const field = (name, control) => h("label", { class: "field" }, h("span", name), control);

export const tick = (name, box) => h("label", { class: "tick" }, box, h("span", name));

export const checkbox = (checked = false) => h("input", { type: "checkbox", checked });

export const input = (attributes) =>
  h("input", {
    maxlength: 200,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    ...attributes,
  });

/** Not type=number, which in some locales reads 1,5 as 15. */
export const numberInput = (value) => input({ inputmode: "decimal", value });

/** Each choice is its text, or [value, text]. */
export function select(choices, chosen) {
  const option = (value, text = value) => h("option", { value, selected: value === chosen }, text);
  return h(
    "select",
    choices.map((choice) => option(...[choice].flat())),
  );
}

export const textOf = (control) => control.value.trim() || null;

export function parseNumber(text) {
  const value = Number(text.replace(",", "."));
  const thousands = /^-?[1-9]\d{0,2},\d{3}$/.test(text);
  if (!/^[-+]?[\d.,]+(e[-+]?\d+)?$/i.test(text) || !Number.isFinite(value) || thousands) {
    throw new Refusal(`“${text}” is not a plain number.`, "Write it like 4.5 or 1200.");
  }
  return value;
}

export const numberOf = (control) => textOf(control) && parseNumber(textOf(control));
