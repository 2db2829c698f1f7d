// The fields of a schedule, with the next times at which it would fire.

import { api, call, latestOnly } from "./api.js";
import { fill, h } from "./dom.js";
import { field, input, select } from "./forms.js";

const KINDS = [
  ["daily_at", "Every day"],
  ["cron", "On a cron schedule"],
];

const fetchTimes = latestOnly((schedule) =>
  call("POST", api(["schedules", "preview"]), { schedule, count: 3 }),
);

function inZone(time, timeZone) {
  const parts = {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  };
  return new Date(time).toLocaleString("en-GB", { ...parts, timeZone, timeZoneName: "short" });
}

export function scheduleFields(saved, never = "Only by hand") {
  const savedKind = saved?.cron ? "cron" : saved?.daily_at ? "daily_at" : "";
  const kind = select([["", never], ...KINDS], savedKind);
  const when = {
    daily_at: input(saved?.daily_at?.replace(/^\d:/, "0$&") ?? "02:30", { type: "time" }),
    cron: input(saved?.cron ?? "0 * * * *"),
  };
  const zone = input(saved?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone, {
    list: "zones",
  });
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) =>
    h("option", { value }),
  );
  const fields = {
    daily_at: field("At", when.daily_at, { blame: /^schedule(?!\.timezone)/ }),
    cron: field("Cron expression", when.cron, {
      help: "Minute, hour, day of month, month, day of week.",
      blame: /^schedule(?!\.timezone)/,
    }),
  };
  const times = h("ol", { class: "times", "aria-label": "Next runs", "aria-live": "polite" });
  const details = h(
    "div",
    { class: "pair" },
    Object.values(fields),
    field("Time zone", zone, { blame: /^schedule\.timezone/ }),
    h("div", { class: "field" }, h("span", {}, "Next runs"), times),
    h("datalist", { id: "zones" }, zones),
  );
  const read = () =>
    kind.value ? { [kind.value]: when[kind.value].value, timezone: zone.value.trim() } : null;

  async function update() {
    const schedule = read();
    details.hidden = !schedule;
    for (const [name, each] of Object.entries(fields)) each.hidden = name !== kind.value;
    if (!schedule) return;
    try {
      const { data } = await fetchTimes(schedule);
      fill(
        times,
        data.map((time) => h("li", {}, inZone(time, schedule.timezone))),
      );
    } catch (error) {
      fill(times, h("li", { class: "fell" }, error.message.replace(/^[\w.]+: /, "")));
    }
  }

  update();
  const repeats = h("div", { class: "pair" }, field("Runs", kind));
  return { element: h("div", { class: "stack", onchange: update }, repeats, details), read };
}
