// Inputs, and carrying out what they ask for.

import { Refusal } from "./api.js";
import { fill, folded, h, hint } from "./dom.js";
import { afterAction } from "./status.js";
import { clearToast, tell, tellRefusal } from "./toast.js";

const [DOUBLE_TAP_MS, DOUBLE_TAP_PX, TYPING_MS] = [600, 24, 300];

/** The second tap would land on whatever the first has put there. Stop takes every tap. */
export function ignoreDoubleTaps() {
  let last = null;
  function swallow(event) {
    event.preventDefault();
    event.stopPropagation();
  }
  function onClick(event) {
    if (!event.detail || !event.target.closest("button:not(.stop)")) return;
    const near = last && Math.hypot(event.x - last.x, event.y - last.y) < DOUBLE_TAP_PX;
    if (near && event.timeStamp - last.timeStamp < DOUBLE_TAP_MS) swallow(event);
    else last = event;
  }
  const onKey = (event) => event.repeat && event.key === "Enter" && swallow(event);
  addEventListener("click", onClick, true);
  addEventListener("keydown", onKey, true);
}

/** Run an action, and show its `message`, with any `offer` [text, act], or else its refusal. */
export async function attempt(act, control) {
  if (control?.ariaBusy) return;
  clearToast();
  if (control) control.ariaBusy = "true";
  try {
    const reply = await act();
    if (reply?.message) tell(reply.message, reply.offer && button(...reply.offer));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    tellRefusal(error, error.offer && button(...error.offer));
  } finally {
    if (control) control.ariaBusy = null;
  }
  await afterAction();
}

export const button = (text, act, style) =>
  h("button", { type: "button", class: style, onclick: (e) => attempt(act, e.target) }, text);

/** From the first key until it is sent or reset, `refill` leaves it alone. */
export function form(act, ...children) {
  const element = h("form", children);
  element.oninput = () => element.toggleAttribute("data-edited", true);
  element.onreset = () => element.removeAttribute("data-edited");
  element.onsubmit = (event) => {
    event.preventDefault();
    if (element.ariaBusy) {
      // The next scan must replace this one, and not add to it.
      element.querySelector("input:focus")?.select();
      tellRefusal(new Refusal("That was not taken.", "The unit had yet to answer the one before."));
    }
    attempt(async () => {
      const reply = await act(element);
      element.removeAttribute("data-edited");
      return reply;
    }, element);
  };
  return element;
}

/** A form that is empty again once it has been carried out. */
export const onceForm = (act, ...children) =>
  form(async (element) => {
    const reply = await act();
    element.reset();
    return reply;
  }, children);

/** An action that goes on record with a reason, folded away until it is wanted. */
export function reasoned(title, explanation, verb, act, ...fields) {
  const reason = reasonInput(true);
  async function send() {
    const reply = await act(textOf(reason));
    whole.open = false;
    return reply;
  }
  const asking = onceForm(send, hint(explanation), fields, field("Reason", reason), submit(verb));
  const whole = folded(title, asking);
  whole.ontoggle = () => whole.open || asking.reset();
  return whole;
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

/** Has the view read again once the typing in `element` pauses. */
export function refreshing(element) {
  let typing = null;
  element.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(afterAction, TYPING_MS);
  });
  return element;
}

export const searchInput = (placeholder, value) =>
  refreshing(input({ type: "search", "aria-label": "Search", placeholder, value }));

export const reasonInput = (required = false) => input({ maxlength: 1000, required });

export const textArea = (value = "", attributes = {}) =>
  Object.assign(h("textarea", { rows: 4, spellcheck: "false", ...attributes }), { value });

export const fileInput = (accept) => h("input", { type: "file", accept, required: true });

/** Not type=number, which in some locales reads 1,5 as 15. */
export const numberInput = (value) => input({ inputmode: "decimal", value });

/** For a select or a datalist. Each choice is its text, or [value, text]. */
export function offer(element, choices, chosen) {
  const option = (value, text = value) => h("option", { value, selected: value === chosen }, text);
  return fill(
    element,
    choices.map((choice) => option(...[choice].flat())),
  );
}

export const select = (choices, chosen) => offer(h("select"), choices, chosen);

export const textOf = (control) => control.value.trim() || null;

function parseNumber(text) {
  const value = Number(text.replace(",", "."));
  const thousands = /^-?[1-9]\d{0,2},\d{3}$/.test(text);
  if (!/^[-+]?[\d.,]+(e[-+]?\d+)?$/i.test(text) || !Number.isFinite(value) || thousands) {
    throw new Refusal(`“${text}” is not a plain number.`, "Write it like 4.5 or 1200.");
  }
  return value;
}

export const numberOf = (control) => textOf(control) && parseNumber(textOf(control));
