// Starting a run of any kind.

import { command } from "../lib/api.js";

/** It has no message of its own: the stage shows the run. */
export async function startRun(fields) {
  await command("measure", fields);
}
