// Runs a query, and shows its answer as a table.

import { api, call, latestOnly } from "./api.js";
import { $, $$, cell, counted, fill, h, notice, table } from "./dom.js";
import { copy } from "./forms.js";
import { isNumber, stringify } from "./json.js";

const PAGE_ITEMS = 100;

const form = $("#query");
const editor = form.elements.query;
const fetchAnswer = latestOnly((request) => call("POST", api(["query"]), request));

/** Items are rows, bare values, or the one object of counts that groupCount gives. */
function asRows(items) {
  if (items.some((item) => item === null || typeof item !== "object"))
    return items.map((value) => ({ value }));
  if (items.length !== 1 || typeof items[0].label === "string") return items;
  const groups = Object.entries(items[0]).map(([group, count]) => ({ group, count }));
  return groups.sort((a, b) => b.count - a.count).slice(0, 10 * PAGE_ITEMS);
}

function answerTable(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const isNumeric = (name) => rows.some((row) => isNumber(row[name]));
  return table(
    columns.map((name) => h("th", { class: isNumeric(name) && "number" }, name)),
    rows.map((row) =>
      columns.map((name) => cell(Object.hasOwn(row, name) ? row[name] : undefined, name)),
    ),
  );
}

async function run(query, cursor, skipped = 0) {
  const started = performance.now();
  try {
    const { data, next_cursor } = await fetchAnswer({ query, cursor, limit: PAGE_ITEMS });
    const took = h("span", { class: "dim" }, `${Math.round(performance.now() - started)} ms`);
    const rows = asRows(data);
    const span =
      skipped || next_cursor
        ? `Rows ${skipped + 1} to ${skipped + data.length}`
        : counted(rows.length, "row");
    const more = () => run(query, next_cursor, skipped + data.length);
    fill(
      $("#answer"),
      h(
        "header",
        {},
        h("h2", {}, rows.length === 10 * PAGE_ITEMS ? `The first ${span}` : span),
        took,
      ),
      rows.length
        ? answerTable(rows)
        : h("p", { class: "padded dim" }, "Nothing matches. An id is written label#key."),
      next_cursor && h("footer", {}, h("button", { class: "small", onclick: more }, "Next page")),
    );
  } catch (error) {
    fill($("#answer"), notice(error.message));
  }
}

function asCurl(query) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${quoted(location.origin + api(["query"]))}`,
    '-H "Authorization: Bearer $GRAPHMILL_KEY"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(stringify({ query }))}`,
  ].join(" \\\n  ");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  run(editor.value);
});
editor.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
$("#curl").onclick = () => copy(asCurl(editor.value), $("#curl"));
for (const example of $$("[data-query]")) {
  example.onclick = () => run((editor.value = example.dataset.query));
}
