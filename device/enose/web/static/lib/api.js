// Requests. The token is kept in localStorage, which unlike a cookie belongs to this port alone.

export class Refusal extends Error {
  constructor(cause, remedy) {
    super(cause);
    this.remedy = remedy;
  }
}

/** For what refreshes itself: a lost connection has a banner of its own. */
export function unlessRefused(error) {
  if (!(error instanceof Refusal)) throw error;
}

let token = null;
let lockOut = () => {};

export function whenLockedOut(act) {
  lockOut = act;
}

/** Move a token from the link into storage, and so out of the address bar. */
export function takeToken() {
  if (location.hash.startsWith("#token=")) {
    localStorage.setItem("token", encodeURIComponent(location.hash.slice("#token=".length)));
    history.replaceState(null, "", "/#/measure");
  }
  token = localStorage.getItem("token");
  return token;
}

export function forgetToken() {
  localStorage.clear();
  token = null;
  lockOut();
}

export const hasToken = () => Boolean(token);

async function request(path, query, options = {}, read = (response) => response.json()) {
  const given = Object.entries(query ?? {}).filter(([, value]) => value != null);
  const url = `/api/${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
  let response;
  try {
    response = await fetch(url, { ...options, headers: { Authorization: `Bearer ${token}` } });
    if (response.ok) return await read(response);
  } catch {
    throw new Refusal("The unit does not answer.", "Check its power and the connection.");
  }
  if (response.status === 401) forgetToken();
  const plain = { cause: `${response.statusText}.`, remedy: "Check what you sent." };
  const { cause, remedy } = await response.json().catch(() => plain);
  throw new Refusal(cause, remedy);
}

export const get = (path, query, signal) => request(path, query, { signal });

export const upload = (path, query, body) => request(path, query, { method: "POST", body });

export const command = (name, fields) =>
  upload("commands", {}, JSON.stringify({ do: name, ...fields }));

/** Fetched and not linked, because a link cannot carry the token in a header. */
export async function download(path, query) {
  const [blob, disposition] = await request(path, query, {}, async (response) => [
    await response.blob(),
    response.headers.get("Content-Disposition"),
  ]);
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(blob);
  anchor.download = disposition.split('"')[1];
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
  return { message: `Saved ${anchor.download}.` };
}
