// Edits the source from which a table refreshes itself.

import { api, call, graph, page } from "./api.js";
import { $, fill, h } from "./dom.js";
import { field, input, number, onSubmit, select, text } from "./forms.js";
import { readOptions, showOptions, writeOptions } from "./options.js";
import { scheduleFields } from "./schedule.js";

const form = $("#editor");
const isSaved = form.matches("[data-saved]");
const address = (table) => api(["graphs", graph, "tables", table, "source"]);
const saved = isSaved ? await call("GET", address(form.dataset.table)) : {};

const table = input(form.dataset.table, { list: "tables", disabled: isSaved });
const origin = select(
  [
    ["files", "Files in a folder or bucket"],
    ["query", "A PostgreSQL query"],
  ],
  saved.query ? "query" : "files",
);
const mode = select(
  [
    ["replace", "Replaces the table"],
    ["append", "Adds what is new"],
  ],
  saved.mode,
);
const files = input(saved.files, { placeholder: "exports/{date}/*.parquet" });
const marker = input(saved.marker, { placeholder: "None" });
const connection = input(saved.connection);
const query = h("textarea", { class: "code", rows: 5, spellcheck: "false" }, saved.query);
const loss = input(saved.max_loss, { placeholder: "0.25" });
const wait = input(saved.wait_minutes, { placeholder: "60 with a marker, or else 0" });
const beforeJobs = select(
  [
    ["", "If there is no schedule"],
    ["true", "Yes"],
    ["false", "No"],
  ],
  String(saved.before_jobs ?? ""),
);
const schedule = scheduleFields(saved.schedule, "On no schedule");

const places = {
  files: h(
    "div",
    { class: "pair" },
    field("Files", files, {
      help: "In the allowed folder, or `s3://…`. It can hold `*`, `**` and `{date}`.",
      blame: /^files:|folder|prefix|for all graphs|^Give either/,
    }),
    field("Marker", marker, {
      help: "A file, such as `_SUCCESS`, that says that its folder is complete.",
      blame: /^marker:/,
    }),
  ),
  query: h(
    "div",
    { class: "pair" },
    field("Connection", connection, {
      help: "A database that the operator has named.",
      blame: /^connection:|allowed database|^Give either/,
    }),
    field("Query", query, {
      help: "One `SELECT`, which can hold `{date}`.",
      blame: /^query:|^A query/,
    }),
  ),
};
const lossField = field("Largest loss", loss, {
  help: "The share of the table's rows that a refresh may lose, up to 1.",
  blame: /^max_loss:/,
});
fill(
  $("#origin"),
  h(
    "div",
    { class: "pair" },
    field("Table", table, {
      help: "The first refresh declares a new one.",
      blame: /^table:|is the result of/,
    }),
    field("Read from", origin),
  ),
  Object.values(places),
  h("div", { class: "pair" }, field("Each refresh", mode), lossField),
);
fill(
  $("#schedule"),
  schedule.element,
  h(
    "div",
    { class: "pair" },
    field("Refresh before each job that reads it", beforeJobs),
    field("Minutes to wait for input", wait, { blame: /^wait_minutes:/ }),
  ),
);

function showDependents() {
  for (const [name, place] of Object.entries(places)) place.hidden = name !== origin.value;
  lossField.hidden = mode.value !== "replace";
  showOptions(table.value.trim());
}

writeOptions(saved.options ?? {});
form.addEventListener("change", showDependents);
showDependents();
form.hidden = false;

onSubmit(form, async () => {
  if (!text(table)) throw new Error("table: name the table to fill.");
  const readsFiles = origin.value === "files";
  // An option for a new table is hidden once the table exists, and stays as it was saved.
  const shown = Object.entries(readOptions()).filter(([name]) => !form.elements[name].disabled);
  await call("PUT", address(text(table)), {
    ...saved,
    mode: mode.value,
    files: readsFiles ? text(files) : null,
    marker: readsFiles ? text(marker) : null,
    connection: readsFiles ? null : text(connection),
    query: readsFiles ? null : query.value,
    options: { ...saved.options, ...Object.fromEntries(shown) },
    schedule: schedule.read(),
    before_jobs: beforeJobs.value ? beforeJobs.value === "true" : null,
    wait_minutes: number(wait),
    max_loss: number(loss),
  });
  location.assign(page(["graphs", graph, "sources", text(table)]));
});
