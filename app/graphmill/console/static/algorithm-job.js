// The fields of a job that runs one algorithm. They come from GET /algorithms.

import { $, counted, fill, h, isScalar } from "./dom.js";
import { check, checkbox, field, input, number, select, text, tickList } from "./forms.js";
import { algorithmFields } from "./parameters.js";

const DIRECTIONS = [
  ["natural", "As stored"],
  ["reverse", "Reversed"],
  ["undirected", "Both ways"],
];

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
  const named = `'(${[table.name, ...(table.parts ?? [])].join("|")})'`;
  const fields = [
    field("Direction", direction),
    field("Only edges where", filter, { blame: new RegExp(`filter of edge set ${named}`, "i") }),
    field("Weight", weight, { blame: new RegExp(`weight.*${named}|${named}.*weight`) }),
    field("Where the weight is null", missing, { blame: /^edge_sets\[\d+\]\.default_weight/ }),
  ];
  const options = h("div", { class: "pair" }, fields);
  const ends = `${table.source} ${table.directed ? "→" : "—"} ${table.target}`;
  const whole = table.parts?.length > 1 && `all ${table.parts.length} tables of this label`;
  const origin = whole || (table.job ? `result of ${table.job}` : ends);
  const about = h("span", { class: "help" }, `${origin} · ${counted(table.row_count, "edge")}`);
  const head = h("div", { class: "actions" }, check(h("strong", {}, table.name), used), about);
  return {
    element: h("div", { class: "edge-set stack" }, head, options),
    show(takesWeights) {
      options.hidden = !used.checked;
      fields[2].hidden = !takesWeights;
      fields[3].hidden = !takesWeights || !weight.value;
    },
    read() {
      const weights = { weight: weight.value, default_weight: number(missing) };
      const set = { label: table.name, direction: direction.value, filter: text(filter) };
      return used.checked ? [{ ...set, ...(!fields[3].hidden && weights) }] : [];
    },
  };
}

/** An edge label that has a table for each pair of ends can be read as one table. */
function wholeLabels(tables) {
  const split = tables.filter(({ name, label }) => name !== label);
  return [...new Set(split.map(({ label }) => label))].map((name) => {
    const parts = split.filter(({ label }) => label === name);
    const row_count = parts.reduce((sum, part) => sum + part.row_count, 0);
    return { ...parts[0], name, row_count, parts: parts.map((part) => part.name) };
  });
}

/** A job may read one table twice, in two ways; each way gets its own entry. */
function edgeSets(tables, saved) {
  const stored = tables.filter((table) => table.id_fields.includes("src"));
  const offered = [...wholeLabels(stored), ...stored];
  const [largest] = offered.filter(({ job }) => !job).sort((a, b) => b.row_count - a.row_count);
  const named = (label) => offered.find(({ name }) => name === label);
  const imported = named(new URLSearchParams(location.search).get("edges"));
  const chosen = saved ?? [{ label: (imported ?? largest).name }];
  const isOnlyPart = ({ name }) => offered.some(({ parts }) => parts?.join() === name);
  const unused = offered.filter(
    (table) => !isOnlyPart(table) && !chosen.some(({ label }) => label === table.name),
  );
  return [
    ...chosen.map((way) => edgeSet(named(way.label), way)),
    ...unused.map((table) => edgeSet(table, null)),
  ];
}

function includable(tables) {
  return tables
    .filter((table) => table.id_fields[0] === "id")
    .flatMap(({ name, job, columns }) =>
      columns.filter(isScalar).map((column) => (job ? `${name}.${column.name}` : column.name)),
    );
}

export function ownFields({ saved, tables, labels, offers, nameField }) {
  const algorithm = algorithmFields(offers, saved, labels);
  const sets = edgeSets(tables, saved.edge_sets);
  const include = tickList(includable(tables), saved.include);
  const filters = labels.map((label) => [label, input(saved.vertex_filter?.[label])]);
  const result = input(saved.result);

  fill($("#what"), h("div", { class: "pair" }, algorithm.choice, nameField), algorithm.description);
  const entries = sets.map((set) => set.element);
  const setList = h("div", { class: "field" }, h("div", { class: "stack" }, entries));
  fill($("#edge-sets"), Object.assign(setList, { blame: /^edge_sets:/ }));
  fill($("#parameters"), algorithm.parameters);

  return {
    advanced: [
      field("Result table", result, { blame: /^result:|`result` another name/ }),
      algorithm.engine,
      filters.map(([label, control]) =>
        field(`Only ${label} vertices where`, control, {
          blame: new RegExp(`vertex.filter.*'${label}'`, "i"),
        }),
      ),
      include.element.hasChildNodes() &&
        field("Carry these properties into the result", include.element, { blame: /\binclude\b/ }),
    ],
    usesAdvanced: saved.engine || saved.include?.length || filters.some(([, each]) => each.value),
    stem: () => algorithm.offer().name,
    show(name) {
      sets.forEach((set) => set.show(algorithm.offer().takes_weights));
      result.placeholder = `${name}_result`;
    },
    read() {
      const edge_sets = sets.flatMap((set) => set.read());
      if (!edge_sets.length) throw new Error("edge_sets: choose at least one.");
      return {
        ...algorithm.read(),
        edge_sets,
        include: include.read(),
        vertex_filter: Object.fromEntries(filters.map(([label, each]) => [label, text(each)])),
        result: text(result),
      };
    },
  };
}
