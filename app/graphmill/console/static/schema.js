// Edits a graph's config.

import { api, call, graph, page } from "./api.js";
import { $, $$, h, icon } from "./dom.js";
import { ask, check, checkbox, field, input, onSubmit, select, setChoices } from "./forms.js";
import { parse } from "./json.js";

const TYPES = ["string", "int64", "double", "bool", "date", "timestamp"];

const form = $("#schema");
const values = (parent) => [...parent.children].map((child) => child.read());
const labels = () =>
  values($("#vertices"))
    .map((table) => table.label)
    .filter(Boolean);

/** What is saved already is deleted on the server, once confirmed; the rest only leaves the form. */
function remover(what, savedSteps, remove) {
  const onclick = () => {
    if (!savedSteps) return remove();
    ask({
      title: `Delete ${what}?`,
      content: h(
        "p",
        { class: "dim" },
        "Its data goes at once, from every kept version. This cannot be undone.",
      ),
      verb: "Delete",
      isDangerous: true,
      action: () => call("DELETE", api(["graphs", graph, "tables", ...savedSteps])).then(remove),
    });
  };
  const label = savedSteps ? `Delete ${what}` : "Remove";
  return h(
    "button",
    { type: "button", class: "quiet", "aria-label": label, title: label, onclick },
    icon("close"),
  );
}

function propertyRow(table, saved, spec = "string") {
  const { type, default: given, indexed } = typeof spec === "string" ? { type: spec } : spec;
  const name = input(saved, {
    placeholder: "Name",
    "aria-label": "Property name",
    disabled: !!saved,
  });
  const types = select(TYPES, type, { "aria-label": "Type" });
  const written = String(given ?? "");
  const fallback = input(written, { placeholder: "No default", "aria-label": "Default" });
  const index = checkbox(indexed);
  const remove = remover(`property ${saved}`, saved && [table, "properties", saved], () =>
    row.remove(),
  );
  const row = h("div", { class: "row" }, name, types, fallback, check("Indexed", index), remove);
  // The API reads a default's text as it reads a file's, so no number is converted here.
  row.read = () => [
    saved ?? name.value.trim(),
    {
      type: types.value,
      default: fallback.value === written ? given : fallback.value || null,
      indexed: index.checked,
    },
  ];
  return row;
}

function tableEntry(shape, table = {}) {
  const disabled = table.label !== undefined;
  const label = input(table.label, { disabled });
  const keyType = select(["string", "int64"], table.key_type);
  const [source, target] = [table.source, table.target].map((end) =>
    select(labels(), end, { class: "end" }),
  );
  const [directed, unique] = [checkbox(table.directed ?? true), checkbox(table.unique)];
  const specs = Object.entries(table.properties ?? {});
  const properties = h(
    "div",
    { class: "stack properties" },
    specs.map((each) => propertyRow(table.label, ...each)),
  );
  const addProperty = () => $("input", properties.appendChild(propertyRow())).focus();
  const labelField = field("Label", label);
  const entry = h(
    "div",
    { class: "entry stack" },
    h(
      "div",
      { class: "row" },
      labelField,
      shape === "vertices"
        ? field("Key type", keyType)
        : [
            field("From", source),
            field("To", target),
            check("Directed", directed),
            check("One per pair", unique),
          ],
      h(
        "button",
        { type: "button", class: "apart", onclick: addProperty },
        icon("plus"),
        "Add property",
      ),
      remover(
        `table ${table.label}`,
        disabled && [table.label],
        () => (entry.remove(), offerLabels()),
      ),
    ),
    properties,
  );
  entry.read = () => {
    labelField.blame = new RegExp(
      `^${shape}\\[${[...entry.parentNode.children].indexOf(entry)}\\]\\.label`,
    );
    const own =
      shape === "vertices"
        ? { key_type: keyType.value }
        : {
            source: source.value,
            target: target.value,
            directed: directed.checked,
            unique: unique.checked,
          };
    return {
      ...table,
      label: label.value.trim(),
      ...own,
      properties: Object.fromEntries(values(properties)),
    };
  };
  return entry;
}

function offerLabels() {
  $$("select.end").forEach((end) => setChoices(end, labels()));
}

const config = parse(form.dataset.config);
for (const shape of ["vertices", "edges"]) {
  const entries = $(`#${shape}`);
  entries.append(...config[shape].map((table) => tableEntry(shape, table)));
  $(`[data-add=${shape}]`).onclick = () =>
    $("input", entries.appendChild(tableEntry(shape))).focus();
}
$("#vertices").addEventListener("input", offerLabels);

onSubmit(form, async () => {
  const edited = { name: graph, vertices: values($("#vertices")), edges: values($("#edges")) };
  await call("PUT", api(["graphs", graph]), edited);
  location.assign(page(["graphs", graph]));
});
