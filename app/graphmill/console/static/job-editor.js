// The job editor. It knows no algorithm by name: its fields come from GET /algorithms.

import { api, call, graph, list, page } from "./api.js";
import { $, counted, fill, h } from "./dom.js";
import { check, checkbox, field, input, onSubmit, select, setChoices, withCode } from "./forms.js";
import { toNumber } from "./json.js";
import { parameterFields } from "./parameters.js";
import { scheduleFields } from "./schedule.js";

const DIRECTIONS = [
  ["natural", "As stored"],
  ["reverse", "Reversed"],
  ["undirected", "Both ways"],
];

const form = $("#editor");
const savedName = form.dataset.job;
const [offers, allTables, saved] = await Promise.all([
  list(["algorithms"]),
  list(["graphs", graph, "tables"]),
  savedName ? call("GET", api(["graphs", graph, "jobs", savedName])) : {},
]);
const tables = allTables.filter((table) => table.job !== savedName);
const labels = tables.filter((table) => table.kind === "vertex").map((table) => table.name);
const text = (control) => control.value.trim() || undefined;
const number = (control) => toNumber(text(control)) ?? text(control);

function edgeSet(table, chosen) {
  const numbers = table.columns
    .filter(({ type }) => type === "int64" || type === "double")
    .map(({ name }) => name);
  const used = checkbox(chosen);
  const weight = select([["", "None: each edge weighs 1"], ...numbers], chosen?.weight);
  const missing = input(chosen?.default_weight, { placeholder: "Fail the run" });
  const direction = select(DIRECTIONS, chosen?.direction);
  const plain = numbers.find((name) => /^[a-z_]\w*$/i.test(name));
  const filter = input(chosen?.filter, { placeholder: plain ? `${plain} > 0` : "src != dst" });
  const fields = [
    field("Direction", direction),
    field("Only edges where", filter, {
      blame: new RegExp(`filter of edge set '${table.name}'`, "i"),
    }),
    field("Weight", weight, {
      blame: new RegExp(`weight.*'${table.name}'|'${table.name}'.*weight`),
    }),
    field("Where the weight is null", missing, { blame: /^edge_sets\[\d+\]\.default_weight/ }),
  ];
  const options = h("div", { class: "pair" }, fields);
  const ends = table.job
    ? `result of ${table.job}`
    : `${table.source} ${table.directed ? "→" : "—"} ${table.target}`;
  const about = h("span", { class: "help" }, `${ends} · ${counted(table.row_count, "edge")}`);
  const head = h("div", { class: "actions" }, check(h("strong", {}, table.name), used), about);
  const isWeighted = () => offer().takes_weights && weight.value !== "";
  return {
    element: h("div", { class: "edge-set stack" }, head, options),
    show() {
      options.hidden = !used.checked;
      fields[2].hidden = !offer().takes_weights;
      fields[3].hidden = !isWeighted();
    },
    read() {
      const weights = { weight: weight.value, default_weight: number(missing) };
      const set = { label: table.name, direction: direction.value, filter: text(filter) };
      return used.checked ? [{ ...set, ...(isWeighted() && weights) }] : [];
    },
  };
}

/** A job may read one table twice, in two ways; each way gets its own entry. */
function edgeSets() {
  const edgeTables = tables.filter((table) => table.id_fields.includes("src"));
  const chosen = saved.edge_sets ?? [{ label: edgeTables.find((table) => !table.job).name }];
  const unused = edgeTables.filter(({ name }) => !chosen.some(({ label }) => label === name));
  return [
    ...chosen.map((way) =>
      edgeSet(
        edgeTables.find(({ name }) => name === way.label),
        way,
      ),
    ),
    ...unused.map((table) => edgeSet(table, null)),
  ];
}

function tickList(values, ticked = []) {
  const boxes = [...new Set([...ticked, ...values])].map((value) =>
    checkbox(ticked.includes(value), { value }),
  );
  const element = h(
    "div",
    { class: "checks" },
    boxes.map((box) => check(box.value, box)),
  );
  return { element, read: () => boxes.filter((box) => box.checked).map((box) => box.value) };
}

const titles = offers
  .map(({ name, title }) => [name, title])
  .sort((a, b) => a[1].localeCompare(b[1]));
const algorithm = select(titles, saved.algorithm ?? "pagerank");
const offer = () => offers.find(({ name }) => name === algorithm.value);
const description = h("p", { class: "dim" });
const name = input(savedName, { disabled: Boolean(savedName) });
const sets = edgeSets();
const schedule = scheduleFields(saved.schedule);
const after = tickList(
  tables.map((table) => table.name),
  saved.after,
);
const properties = tables.flatMap((table) =>
  table.kind === "vertex" ? table.columns.map((each) => each.name) : [],
);
const include = tickList(properties, saved.include);
const filters = labels.map((label) => [label, input(saved.vertex_filter?.[label])]);
const [result, gate] = [
  input(saved.result),
  input(saved.publish_if, { placeholder: "edges > 0.9 * previous.edges" }),
];
const engine = select([]);
const [memory, seconds] = ["memory_mb", "seconds"].map((limit) =>
  input(saved.limits?.[limit], { placeholder: "The instance's" }),
);
let parameters;

function freeName() {
  const taken = JSON.parse(form.dataset.taken);
  const numbered = taken.map((_, at) => `${algorithm.value}_${at + 2}`);
  return [algorithm.value, ...numbered].find((each) => !taken.includes(each));
}

function showAlgorithm() {
  const isSaved = algorithm.value === saved.algorithm;
  parameters = parameterFields(offer().parameters, isSaved ? saved.parameters : {}, labels);
  const none = h("p", { class: "dim" }, "This algorithm has none.");
  fill(
    $("#parameters"),
    parameters.elements.length ? h("div", { class: "pair" }, parameters.elements) : none,
  );
  fill(description, withCode(offer().description));
  setChoices(engine, [["", "Automatic"], ...offer().engines], isSaved ? saved.engine : "");
  name.placeholder = freeName();
}

function showDependents() {
  sets.forEach((set) => set.show());
  result.placeholder = `${text(name) ?? name.placeholder}_result`;
}

const nameField = field("Name", name, { blame: /^name:|^Job '.*' exists/ });
fill(
  $("#what"),
  h("div", { class: "pair" }, field("Algorithm", algorithm), nameField),
  description,
);
const setList = h(
  "div",
  { class: "stack" },
  sets.map((set) => set.element),
);
fill(
  $("#edge-sets"),
  Object.assign(h("div", { class: "field" }, setList), { blame: /^edge_sets:/ }),
);
fill(
  $("#schedule"),
  schedule.element,
  field("Also run after new data in", after.element, {
    help: "It waits for all that are chosen.",
    blame: /^after/,
  }),
);
const advanced = [
  field("Result table", result, { blame: /^result:|another `result`/ }),
  field("Engine", engine, { blame: /the engine/ }),
  field("Memory limit in MB", memory, { blame: /^limits\.memory_mb/ }),
  field("Time limit in seconds", seconds, { blame: /^limits\.seconds/ }),
  filters.map(([label, control]) =>
    field(`Only ${label} vertices where`, control, {
      blame: new RegExp(`vertex.filter.*'${label}'`, "i"),
    }),
  ),
  field("Publish only if", gate, {
    help: "A condition on the run's summary.",
    blame: /^publish_if/,
  }),
];
fill(
  $("#advanced"),
  h(
    "details",
    {
      open: Boolean(
        saved.publish_if ||
          saved.limits ||
          saved.include?.length ||
          filters.some(([, control]) => control.value),
      ),
    },
    h("summary", {}, "Advanced settings"),
    h(
      "div",
      { class: "stack" },
      h("div", { class: "pair" }, advanced),
      properties.length > 0 &&
        field("Carry these properties into the result", include.element, { blame: /\binclude\b/ }),
    ),
  ),
);

algorithm.addEventListener("change", showAlgorithm);
form.addEventListener("change", showDependents);
showAlgorithm();
showDependents();
form.hidden = false;

onSubmit(form, async () => {
  const chosenSets = sets.flatMap((set) => set.read());
  if (!chosenSets.length) throw new Error("edge_sets: choose at least one.");
  const definition = {
    ...saved,
    name: text(name) ?? name.placeholder,
    algorithm: algorithm.value,
    edge_sets: chosenSets,
    parameters: parameters.read(),
    schedule: schedule.read(),
    after: after.read(),
    include: include.read(),
    vertex_filter: Object.fromEntries(filters.map(([label, control]) => [label, text(control)])),
    result: text(result),
    engine: text(engine),
    publish_if: text(gate),
    limits:
      text(memory) || text(seconds)
        ? { memory_mb: number(memory), seconds: number(seconds) }
        : null,
  };
  const steps = ["graphs", graph, "jobs"];
  await (savedName
    ? call("PUT", api([...steps, savedName]), definition)
    : call("POST", api(steps), definition));
  location.assign(page([...steps, definition.name]));
});
