// The fields of a transform. It knows its operators from GET /operators.

import { list } from "./api.js";
import { $, $$, fill, h, icon, set } from "./dom.js";
import { field, select, withCode } from "./forms.js";
import { algorithmFields, schemaFields } from "./parameters.js";

const TABLES_READ = /^(other_)?(edges|vertices)$|^other$/;
const OUTPUTS = /^(result|view$)|indexes$/;
const OF_ALGORITHM = ["algorithm", "parameters", "engine"];

/** One step's entry. What has been typed is kept, by field, when its operator changes. */
function stepEntry(given, { operators, offers, labels }) {
  const choice = select(
    operators.map(({ op }) => op),
    given.op,
  );
  const [title, body] = [h("strong", { class: "grow" }), h("div", { class: "stack" })];
  const place = () => [...entry.parentNode.children].indexOf(entry);
  // A fault's sentence names its step first, and is tested without that.
  const within = (pattern) => ({
    test(sentence) {
      const step = new RegExp(`^(steps\\[${place()}\\]\\.?|In step ${place() + 1} \\(\\w+\\): )`);
      return step.test(sentence) && pattern.test(sentence.replace(step, ""));
    },
  });
  const anyOtherFault = Object.assign(h("div", { class: "field" }), { blame: within(/^/) });
  const tool = (label, symbol, act) =>
    h(
      "button",
      { type: "button", class: "quiet", "aria-label": label, title: label, onclick: act },
      icon(symbol),
    );
  const head = h(
    "div",
    { class: "actions" },
    title,
    tool("Move up", "up", () => entry.previousElementSibling?.before(entry)),
    tool("Remove step", "close", () => entry.remove()),
  );
  const chooser = h("div", { class: "pair" }, field("Operator", choice));
  const entry = h("div", { class: "edge-set step stack" }, head, chooser, body, anyOtherFault);

  function show(values) {
    const { op, description, schema } = operators.find((each) => each.op === choice.value);
    const names = Object.keys(schema.properties).filter(
      (name) => name !== "op" && !OF_ALGORITHM.includes(name),
    );
    const own = schemaFields(
      schema,
      names.filter((name) => !OUTPUTS.test(name)),
      values,
      labels,
    );
    const outputs = names.filter((name) => OUTPUTS.test(name));
    const made = schemaFields(schema, outputs, values, labels);
    const algorithm = schema.properties.algorithm && algorithmFields(offers, values, labels);
    fill(
      body,
      h("p", { class: "dim" }, withCode(description)),
      algorithm && [
        h("div", { class: "pair" }, algorithm.choice, algorithm.engine),
        algorithm.description,
        algorithm.parameters,
      ],
      h("div", { class: "pair" }, own.elements),
      h("div", { class: "pair made" }, made.elements),
    );
    for (const control of $$("[name]", body)) {
      if (TABLES_READ.test(control.name)) set(control, { list: "step-tables" });
      if (control.name === "columns") control.closest(".field").blame = /^columns|^In the column /;
    }
    entry.read = () => ({ op, ...own.read(), ...made.read(), ...algorithm?.read() });
  }

  choice.onchange = () => show(entry.read());
  show(given);
  return Object.assign(entry, {
    number: () => fill(title, `Step ${place() + 1}`),
    /** Fields come and go, so they are tied to the step just before a fault can come. */
    claimFaults() {
      for (const each of $$(".field", body)) each.blame = within((each.ownBlame ??= each.blame));
    },
  });
}

export async function ownFields({ saved, tables, nameField, ...known }) {
  known.operators = await list(["operators"]);
  const [entries, readable] = [h("div", { class: "stack" }), h("datalist", { id: "step-tables" })];
  const all = () => [...entries.children];
  const firstEdges = tables.find((table) => table.kind === "edge").label;

  function add() {
    const edges = all().at(-1)?.read().edges ?? firstEdges;
    entries.append(stepEntry({ op: "filter_edges", edges }, known));
  }

  function show() {
    all().forEach((entry) => entry.number());
    const made = all()
      .map((entry) => entry.read())
      .flatMap((step) => [step.result, step.result_edges, step.result_vertices]);
    const names = new Set([...made, ...tables.flatMap(({ label, name }) => [label, name])]);
    fill(
      readable,
      [...names].filter(Boolean).map((value) => h("option", { value })),
    );
  }

  fill(entries, saved.steps?.map((step) => stepEntry(step, known)));
  if (!saved.steps) add();
  const adder = h("button", { type: "button", onclick: add }, icon("plus"), "Add step");
  fill($("#what"), h("div", { class: "pair" }, nameField));
  fill($("#steps"), entries, h("div", {}, adder), readable).onclick = show;

  return {
    show,
    read() {
      if (!all().length) throw new Error("Add at least one step.");
      all().forEach((entry) => entry.claimFaults());
      return { steps: all().map((entry) => entry.read()) };
    },
  };
}
