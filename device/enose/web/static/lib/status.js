// The unit's status. It is polled, because a held request would take one of the daemon's threads.

import { getStatus, hasToken, unlessRefused } from "./api.js";

const IDLE_MS = 1000;
const BUSY_MS = 400;

const listeners = new Set();
let latest = null;
let timer = null;
let [asked, answered, actions] = [0, 0, 0];

/** The newest status. `lost` is when the unit stopped answering, or else null. */
export const status = () => latest;

export const vessel = () => (latest.pumped ? "vial" : "jar");

export async function poll() {
  clearTimeout(timer);
  if (!hasToken()) return;
  const [turn, acted] = [++asked, actions];
  const answer = await getStatus().catch(() => null);
  if (turn < answered || !hasToken()) return;
  answered = turn;
  latest = answer
    ? { ...answer, acted, lost: null }
    : { ...latest, lost: latest?.lost ?? new Date() };
  const busy = !latest.lost && (latest.job || latest.training?.state === "running");
  if (turn === asked && !document.hidden) timer = setTimeout(poll, busy ? BUSY_MS : IDLE_MS);
  for (const listener of [...listeners]) listener(latest);
}

/** After any action of this page, carried out or not, the view is read again. */
export function afterAction() {
  actions++;
  return poll();
}

/** The part of the status that changes when what is stored may have. */
export const records = (now) => [now.records, now.acted];

export function follow(act, signal) {
  if (signal?.aborted) return;
  listeners.add(act);
  signal?.addEventListener("abort", () => listeners.delete(act));
  if (latest) act(latest);
}

/** Act now, and whenever this part of the status changes or the unit comes back. */
export function onChange(part, act, signal) {
  let seen = null;
  follow((now) => {
    const key = now.lost ? null : JSON.stringify([part(now)]);
    const changed = key && key !== seen;
    seen = key;
    if (changed) act(now);
  }, signal);
}

/** Like `onChange`, for fetching: one at a time, so that an old answer never lands on a newer. */
export function keepFresh(part, refresh, signal) {
  let [first, queue, waiting] = [null, Promise.resolve(), false];
  function enqueue() {
    if (waiting) return;
    waiting = true;
    const turn = queue.then(() => {
      waiting = false;
      return signal.aborted || refresh();
    });
    first ??= turn;
    queue = turn.catch(unlessRefused);
  }
  enqueue();
  onChange(part, enqueue, signal);
  return first;
}

export function firstStatus() {
  // Nothing is asked while the page is hidden, so what it shows is grey until the unit answers.
  document.addEventListener("visibilitychange", async () => {
    document.body.classList.add("asleep");
    if (!document.hidden) await poll();
    document.body.classList.toggle("asleep", document.hidden);
  });
  poll();
  return new Promise((resolve) => follow((now) => now.state && resolve()));
}
