// Health: channels, climate, hours and the self-test.

import { command, forgetToken } from "../lib/api.js";
import { badge, card, columns, facts, fill, h, heading, hint, table } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { capital, figure } from "../lib/words.js";
import { outputs, selfTest } from "../parts/selftest.js";
import { simulator } from "../parts/simulator.js";
import { upkeep } from "../parts/upkeep.js";

function channelRow({ name, value, range_used: used, condition }) {
  const ohms = used != null;
  const reading = value == null ? "" : ohms ? `${figure(value / 1000)} kΩ` : figure(value);
  const meter =
    ohms && h("progress", { max: 1, value: used, "aria-label": `Range used by ${name}` });
  const state = condition === "ok" ? badge("OK", "good") : badge(capital(condition), "bad");
  return [h("strong", name), condition === "ok" && reading, meter, state];
}

function climateFacts(climate) {
  const { temperature_c: celsius, humidity_pct: humidity, stale, logged } = climate;
  const range = (bounds) => bounds.map(Math.round).join(" to ");
  const now =
    celsius == null ? "No reading" : `${celsius.toFixed(0)} °C, ${humidity.toFixed(0)} %RH`;
  const covered = () =>
    `${range(climate.temperature_range_c)} °C, ${range(climate.humidity_range_pct)} %RH`;
  return facts([
    ["Now", [now, " ", stale && badge("Stale", "warn")]],
    ["Clean air", logged ? `${logged} logged, covering ${covered()}` : "None logged yet"],
  ]);
}

export default function health(context) {
  const { unit, onChange } = context;
  const [channels, climate] = [h("div"), h("div")];
  const header = ["Channel", "Reading", "Range used", "State"];
  onChange(
    (now) => now.channels,
    (now) => fill(channels, table(header, now.channels.map(channelRow), "channels")),
  );
  onChange(
    (now) => now.climate,
    (now) => fill(climate, climateFacts(now.climate)),
  );

  const shutDown = () => confirm("Shut the unit down?") && command("power_off");
  const about = card(
    "This unit",
    facts([
      ["Name", unit.name],
      ["Rig", capital(unit.rig)],
      ["Method", unit.method.name],
      ["Software", `enose ${unit.software}`],
    ]),
    h(
      "div",
      { class: "row" },
      button("Sign out", forgetToken),
      unit.rig === "hardware" && button("Shut down", shutDown),
    ),
    hint("After signing out, this browser needs the link again."),
  );
  return [
    heading("Health"),
    columns(
      [card("Channels", channels), selfTest()],
      [upkeep(context), card("Climate", climate), outputs(context), simulator(context), about],
    ),
  ];
}
