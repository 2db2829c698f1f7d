// Shows how a file would be read.

import { $, counted, fill, h, notice, shown, table } from "./dom.js";
import { check, checkbox } from "./forms.js";
import { excluded } from "./options.js";

const ROLES = { id: "key", src: "source", dst: "target" };
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces" };

/** A tick box that takes a column out of the `exclude` option, or puts it in. */
function columnTick(name) {
  const onchange = ({ target }) => {
    const others = excluded().filter((each) => each !== name);
    $("[name=exclude]").value = (target.checked ? others : [...others, name]).join("\n");
  };
  return check(name, checkbox(!excluded().includes(name), { onchange, title: "Load this column" }));
}

export function describe(preview) {
  const { problem, file_columns, key_types, rejected, report, partial } = preview;
  const named = file_columns.map((name, at) => name || String(at + 1));
  fill(
    $("#columns"),
    named.map((value) => h("option", { value })),
  );
  if (problem) {
    const columns = h("p", { class: "toolbar checks" }, "Its columns:", named.map(columnTick));
    return [notice(problem, "stale"), file_columns.some(Boolean) && columns];
  }
  const [{ format, separator, header, roles }] = report.files;
  for (const [role, column] of Object.entries(roles)) $(`[name=${role}]`).placeholder = column;
  const separated = `Separated by ${SEPARATORS[separator] ?? separator}`;
  const undeclared = report.ignored_columns.filter((name) => !excluded().includes(name));
  const lines = [
    `${partial ? "Judged by its first " : ""}${counted(report.rows_read, "row")}. `,
    separator && format !== "xlsx"
      ? `${separated}, ${header ? "with" : "without"} a header.`
      : `Read as ${format}.`,
    Object.entries(key_types).map(([label, type]) => ` The keys of ${label} are ${type}.`),
    undeclared.length > 0 && ` Not in the table, so left out: ${undeclared.join(", ")}.`,
    report.missing_columns.length > 0 && ` Not in the file: ${report.missing_columns.join(", ")}.`,
    Object.entries(report.renamed_columns).map(([old, name]) => ` ${old} becomes ${name}.`),
  ];
  return [
    h("p", { class: "toolbar dim" }, h("span", {}, lines)),
    report.notes.map((note) => notice(note, "stale")),
    rowsTable(preview, roles),
    rejections(report, rejected),
  ];
}

function rowsTable({ rows, properties }, roles) {
  const ends = roles.key ? ["id"] : ["src", "dst"];
  const names = [...new Set([...ends, ...Object.keys(properties), ...excluded()])];
  const typeOf = (name) => (excluded().includes(name) ? "left out" : properties[name]);
  const head = (name) =>
    ends.includes(name)
      ? [roles[name] ?? roles.key, h("small", {}, `the ${ROLES[name]}`)]
      : [columnTick(name), h("small", {}, typeOf(name))];
  const cell = (value) =>
    h("td", {}, value !== undefined && h("span", { class: "clip" }, shown(value)));
  return table(
    names.map((name) => h("th", {}, head(name))),
    rows.map((row) => names.map((name) => cell(row[name]))),
  );
}

function rejections({ bad_rows_skipped: bad, rows_with_empty_end: empty }, rejected) {
  if (!rejected.length) return null;
  const fate = $("[name=on_error]").checked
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
