// Takes a file, shows how it would be read with the options chosen, and sends it.

import { api, call, graph, latestOnly, page } from "./api.js";
import { $, $$, counted, fill, h, notice, shown, size, table } from "./dom.js";
import { check, checkbox, clearFaults, onSubmit } from "./forms.js";

const SAMPLE_BYTES = 1 << 20;
const ROLES = { id: "key", src: "source", dst: "target" };
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces" };

const form = $("#import");
const controls = form.elements;
const drop = $(".drop");
const preview = $("#preview");
const declaredTable = () =>
  $$("#tables option").find((each) => each.value === controls.table.value.trim());

let file, sample;
// The properties that the file offers, with their types, and those that the user has unticked.
let offered = {};
const leftOut = new Set();

/** Text can be judged by its start. Other formats are sent whole, if they are small enough. */
async function sampleOf({ name }) {
  const isParquet = (await file.slice(0, 4).text()) === "PAR1";
  const isText = !isParquet && !/\.(gz|gzip|bz2|zstd?|zip|tar|tgz)$/i.test(name);
  if (file.size <= SAMPLE_BYTES) return { body: file, filename: name };
  if (isText) return { body: file.slice(0, SAMPLE_BYTES), filename: name, partial: true };
  if (/\.(csv|tsv|txt)\.gz$/i.test(name) && window.DecompressionStream) {
    const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
    let [body, chunk] = [new Blob()];
    while (body.size < SAMPLE_BYTES && (chunk = (await reader.read()).value))
      body = new Blob([body, chunk]);
    reader.cancel();
    return { body, filename: name.slice(0, -3), partial: true };
  }
  return file.size <= form.dataset.previewBytes ? { body: file, filename: name } : null;
}

/** Shows the options that apply to the table named. The others are not sent. */
function showOptions() {
  const declared = declaredTable();
  const holds = [declared?.dataset.kind ?? controls.kind.value, declared ? "declared" : "new"];
  if (declared?.matches("[data-filled]")) holds.push("filled");
  for (const part of $$("[data-if]")) {
    part.hidden = !part.dataset.if.split(" ").every((condition) => holds.includes(condition));
    $$("[name]", part).forEach((control) => (control.disabled = part.hidden));
  }
}

function address(extra, ...steps) {
  const { table: name, ...options } = Object.fromEntries(new FormData(form));
  if (!name.trim()) throw new Error("Name the table to load the file into.");
  const query = [...Object.entries(options).filter(([, value]) => value), ...extra];
  return api(["graphs", graph, "tables", name.trim(), "imports", ...steps], query);
}

/** An empty list cannot be written in a query, so the last property cannot be unticked. */
function chosenColumns() {
  return leftOut.size ? Object.keys(offered).filter((name) => !leftOut.has(name)) : [];
}

const fetchPreview = latestOnly(async () => {
  const { body, ...about } = await sample;
  if (body)
    return { ...(await call("POST", address(Object.entries(about), "preview"), body)), ...about };
});

async function showPreview() {
  showOptions();
  let content;
  try {
    const answer = await fetchPreview();
    content = answer
      ? describe(answer)
      : notice("This file is too large to preview. It can still be imported.", "");
  } catch (error) {
    content = notice(error.message);
  }
  fill(preview, h("header", {}, h("h2", {}, "Preview")), content);
}

function describe({
  problem,
  file_columns,
  key_types,
  properties,
  rows,
  rejected,
  report,
  partial,
}) {
  const named = file_columns.map((name, at) => name || String(at + 1));
  fill(
    $("#columns"),
    named.map((value) => h("option", { value })),
  );
  offered = properties;
  leftOut.forEach((name) => name in offered || leftOut.delete(name));
  if (problem) {
    const columns = named.map((name) => [" ", h("span", { class: "tag" }, name)]);
    return [
      notice(problem, "stale"),
      named.length > 0 && h("p", { class: "toolbar dim" }, "Its columns:", columns),
    ];
  }
  const [{ format, separator, header, roles }] = report.files;
  for (const [role, column] of Object.entries(roles)) controls[role].placeholder = column;
  const labels = Object.entries(key_types).map(
    ([label, type]) => ` The keys of ${label} are ${type}.`,
  );
  const separated = `Separated by ${SEPARATORS[separator] ?? separator}, ${
    header ? "with" : "without"
  } a header`;
  const lines = [
    `${partial ? "Judged by its first " : ""}${counted(report.rows_read, "row")}. `,
    `${separator ? separated : `A ${format} file`}.`,
    labels,
    report.ignored_columns.length > 0 &&
      ` Not in the table, so left out: ${report.ignored_columns.join(", ")}.`,
    report.missing_columns.length > 0 && ` Not in the file: ${report.missing_columns.join(", ")}.`,
    Object.entries(report.renamed_columns).map(([old, name]) => ` ${old} becomes ${name}.`),
  ];
  return [
    h("p", { class: "toolbar dim" }, h("span", {}, lines)),
    rowsTable(rows, roles),
    rejections(report, rejected),
  ];
}

function rowsTable(rows, roles) {
  const names = [...(roles.key ? ["id"] : ["src", "dst"]), ...Object.keys(offered)];
  const toggle = (name) => (event) => {
    event.stopPropagation();
    if (!event.target.checked && leftOut.size + 1 === Object.keys(offered).length)
      event.target.checked = true;
    leftOut[event.target.checked ? "delete" : "add"](name);
    const cells = $$(`td:nth-child(${names.indexOf(name) + 1})`, event.target.closest("table"));
    cells.forEach((cell) => cell.classList.toggle("left-out", leftOut.has(name)));
  };
  const head = (name) => {
    if (Object.hasOwn(ROLES, name))
      return [roles[name] ?? roles.key, h("small", {}, `the ${ROLES[name]}`)];
    const box = checkbox(!leftOut.has(name), { onchange: toggle(name), title: "Load this column" });
    return [
      Object.keys(offered).length > 1 ? check(name, box) : name,
      h("small", {}, offered[name]),
    ];
  };
  const cell = (row, name) =>
    h(
      "td",
      { class: leftOut.has(name) && "left-out" },
      h("span", { class: "clip" }, shown(row[name])),
    );
  return table(
    names.map((name) => h("th", {}, head(name))),
    rows.map((row) => names.map((name) => cell(row, name))),
  );
}

function rejections({ bad_rows_skipped: bad, rows_with_empty_end: empty }, rejected) {
  if (!rejected.length) return null;
  const fate = controls.on_error.checked
    ? "will be set aside"
    : "would fail the import, unless set aside";
  const text = [
    bad > 0 && `${counted(bad, "bad row")} ${fate}. `,
    empty > 0 && `${counted(empty, "row")} with an empty key will be set aside.`,
  ];
  const cells = ({ line, row, reason }) => [
    h("td", {}, String(line)),
    h("td", {}, h("code", { class: "clip" }, row.slice(0, 300))),
    h("td", { class: "wrap" }, reason),
  ];
  return [
    notice(text, "stale"),
    table(
      ["Line", "Row", "Reason"].map((name) => h("th", {}, name)),
      rejected.map(cells),
    ),
  ];
}

function choose(chosen) {
  if (!chosen) return;
  file = chosen;
  sample = sampleOf(file);
  leftOut.clear();
  const stem = file.name
    .split(".")[0]
    .replace(/[^\w-]+/g, "_")
    .replace(/^(?![a-z_])/i, "_");
  controls.table.value = form.dataset.table || stem.slice(0, 100);
  drop.classList.add("filled");
  fill($("strong", drop), file.name);
  fill($(".help", drop), `${size(file.size)} · drop or choose another to change it`);
  $("#details").hidden = false;
  showPreview();
}

form.addEventListener("change", ({ target }) => {
  clearFaults(form);
  if (target.type === "file") choose(target.files[0]);
  else showPreview();
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files[0]);
  });
}

onSubmit(form, async () => {
  if (!controls.mode.disabled && !controls.mode.value) {
    throw new Error("Choose whether to add to the table's rows or to replace them.");
  }
  const sending = $("#sending");
  const url = address([
    ["filename", file.name],
    ...chosenColumns().map((name) => ["columns", name]),
  ]);
  try {
    const run = await call("POST", url, file, (share) => {
      sending.hidden = false;
      fill($("span", sending), `Sent ${size(share * file.size)} of ${size(file.size)}`);
      $("progress", sending).value = share || 0;
    });
    location.assign(page(["runs", run.id]));
  } finally {
    sending.hidden = true;
  }
});
