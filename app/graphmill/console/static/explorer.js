// Draws a vertex's neighbourhood, a group or an explained path, as the address asks.

import { api, call, graph, list, page } from "./api.js";
import { $, $$, counted, facts, figure, fill, h, isScalar, shown } from "./dom.js";
import { Drawing } from "./drawing.js";
import { arrange } from "./forces.js";
import { setChoices } from "./forms.js";
import { applyColours, applySizes } from "./looks.js";

const [FIRST_STEP, STEP, GROUP, MOST, PATH_ROW] = [30, 20, 80, 500, 10];

const form = $("#explore");
const asked = Object.fromEntries(new URLSearchParams(location.search));
const [tables, jobs] = await Promise.all(
  ["tables", "jobs"].map((part) => list(["graphs", graph, part])),
);
const tableSteps = (name, ...rest) => ["graphs", graph, "tables", name, ...rest];
// The result that the address names may be read at a version that is not served.
const versionOf = (name) =>
  asked.version && name === asked.result ? { version: asked.version } : {};
const described = tables.filter(
  ({ name, id_fields, row_count }) =>
    id_fields[0] === "id" && (row_count > 0 || versionOf(name).version),
);
const readFrom = (name, route, query) =>
  api(tableSteps(name, route), { ...query, ...versionOf(name) });
const results = described.filter((table) => table.job);
const result = results.find((table) => table.name === asked.result);
// Only an algorithm's job has edge sets, and so paths to explain.
const edgeSetsOf = (table) => jobs.find((job) => job.name === table?.job)?.edge_sets;
const explainable = results.filter(edgeSetsOf);
const groupColumn = (table) =>
  table?.columns.find((column) => column.type === "id" && column.indexed);

const edgeCount = (some) => some.reduce((sum, link) => sum + link.count, 0);

const vertices = new Map();
const drawing = new Drawing($("#drawing"), (vertex) => inTurn(() => expand(vertex)));
let [links, path, story, chosen] = [[], [], "", null];
let edgeSets = asked.edges ? [asked.edges] : null;

const labels = tables.filter((table) => table.kind === "vertex").map((table) => table.name);
const measures = new Map([
  ["Label", { read: (vertex) => vertex.id.split("#")[0], known: labels }],
  ["Degree", { read: (vertex) => vertex.degree, isNumeric: true }],
  ...[...results, ...described].flatMap((table) =>
    table.columns.filter(isScalar).map(({ name, type, indexed }) => [
      `${table.name}.${name}`,
      {
        read: (vertex) => vertex.rows.get(table.name)?.[name],
        isNumeric: type === "double" || (type === "int64" && !(indexed && name.endsWith("_id"))),
      },
    ]),
  ),
]);

let turn = Promise.resolve();

/** Each step starts from what the one before it drew. */
function inTurn(step) {
  const alert = $(".notice.failed");
  turn = turn.then(step).then(
    () => (alert.hidden = true),
    (error) => {
      fill(alert, error.message).hidden = false;
      if (!chosen) fill($("#caption"), "Nothing is drawn.");
    },
  );
}

/** Adds to the drawing, and looks the new vertices up in every table that may describe them. */
async function load({ ids = [...vertices.keys()], ...wanted }) {
  const request = { ids, edge_sets: edgeSets, ...wanted };
  const answer = await call("POST", api(["graphs", graph, "neighbourhood"]), request);
  const added = answer.vertices
    .filter(({ id }) => !vertices.has(id))
    .map((each) => ({ ...each, rows: new Map() }));
  const describe = async ({ name }) => {
    const { data } = await call("POST", readFrom(name, "lookup"), {
      ids: added.map(({ id }) => id),
    });
    data.forEach((row, at) => row && added[at].rows.set(name, row));
  };
  if (added.length) await Promise.all(described.map(describe));
  added.forEach((vertex) => vertices.set(vertex.id, vertex));
  links = answer.edges.map((edge) => ({
    ...edge,
    from: vertices.get(edge.src),
    to: vertices.get(edge.dst),
  }));
  return added;
}

async function expand(vertex) {
  chosen = vertex;
  const added = await load({ around: [vertex.id], limit: STEP });
  if (added.length) arrange([...vertices.values()], links);
  draw();
  if (added.length) drawing.fit();
}

function draw() {
  const all = [...vertices.values()];
  const steps = new Set(path.map(({ label, src, dst }) => JSON.stringify([label, src, dst])));
  links.forEach(
    (link) => (link.isOnPath = steps.has(JSON.stringify([link.label, link.src, link.dst]))),
  );
  applySizes(all, measures.get($("#size").value).read);
  const name = measures.get($("#name").value)?.read;
  all.forEach((each) => (each.name = String(name?.(each) ?? each.id.replace(/^.*?#/, ""))));
  fill($("#legend"), applyColours(all, measures.get($("#colour").value)));
  drawing.show(all, links, chosen);
  const hint = all.length < MOST ? "Click a vertex to add its neighbours." : "The drawing is full.";
  fill(
    $("#caption"),
    `${story} ${counted(all.length, "vertex", "vertices")} and ${counted(
      edgeCount(links),
      "edge",
    )}. ${hint}`,
  );
  showChosen();
}

function showChosen() {
  const { id, degree, rows } = chosen;
  const own = links.filter(({ from, to }) => from === chosen || to === chosen);
  // A degree counts a loop at both of its ends.
  const total = degree - edgeCount(own.filter(({ from, to }) => from === to));
  const section = (...content) => h("section", { class: "padded stack" }, content);
  const sections = [...new Set([...results, ...described])]
    .filter((table) => rows.has(table.name) && table.columns.length)
    .map(({ name, columns }) =>
      section(
        h(
          "a",
          { href: page(tableSteps(name), { id, ...versionOf(name) }) },
          name,
          versionOf(name).version && `, version ${asked.version}`,
        ),
        facts(
          columns.map((column) => [column.name, shown(rows.get(name)[column.name], column.name)]),
        ),
      ),
    );
  fill(
    $("#chosen"),
    section(
      h("h2", { class: "id" }, id),
      h("p", { class: "dim" }, `${figure(edgeCount(own))} of its ${counted(total, "edge")} drawn`),
      vertices.keys().next().value !== id &&
        h("a", { href: page(["graphs", graph, "explore"], { id }) }, "Start from here"),
    ),
    sections,
  );
}

/** A small group is drawn whole, with what links it; a large one from its first member outwards. */
async function startAtGroup(id) {
  const query = { match: `${groupColumn(result).name}:${id}`, limit: GROUP };
  const { data, next_cursor } = await call("GET", readFrom(result.name, "rows", query));
  if (!data.length) throw new Error(`${result.name} has no group ${id}.`);
  const members = data.map((row) => row.id);
  story = next_cursor
    ? "Part of a large group:"
    : `A group of ${members.length}, with its neighbours:`;
  await load(
    next_cursor
      ? { around: members.slice(0, 1), hops: 4, limit: GROUP }
      : { around: members, limit: GROUP },
  );
}

async function startAtPath(source, target) {
  if (!result)
    throw new Error("A path is traced over the edges that a job's run saw. Run a job first.");
  const found = await call("GET", readFrom(result.name, "explanation", { source, target }));
  if (!found.found) throw new Error(found.message);
  const ids = found.vertices.slice(0, GROUP);
  const weight = found.edges[0]?.weight == null ? "" : ` Its weight is ${found.distance}.`;
  story = `${found.message}${weight}${found.vertices.length > GROUP ? " Its start:" : ""}`;
  path = found.edges;
  await load({ ids });
  ids.forEach((id, at) => {
    const [row, column] = [Math.floor(at / PATH_ROW), at % PATH_ROW];
    const x = 120 * (row % 2 ? PATH_ROW - 1 - column : column);
    Object.assign(vertices.get(id), { x, y: 140 * row + 50 * (column % 2), isPinned: true });
  });
}

async function start() {
  if (asked.group || asked.target) edgeSets = edgeSetsOf(result)?.map(({ label }) => label);
  if (asked.group && groupColumn(result)) await startAtGroup(asked.group);
  else if (asked.target) await startAtPath(form.elements.id.value, asked.target);
  else await load({ around: [form.elements.id.value], limit: FIRST_STEP });
  [chosen] = vertices.values();
  arrange([...vertices.values()], links);
  draw();
  drawing.fit();
}

function fillControls() {
  const { id, target, edges, result: seenBy } = form.elements;
  id.value = asked.id?.trim() || asked.group || form.getAttribute("data-start");
  target.value = asked.target ?? "";
  setChoices(
    seenBy,
    explainable.map((table) => [table.name, table.job]),
    asked.result,
  );
  const edgeTables = tables.filter((table) => table.id_fields[0] === "src" && table.row_count > 0);
  setChoices(
    edges,
    [["", "All imported edges"], ...edgeTables.map((table) => table.name)],
    asked.edges,
  );
  const offer = (control, isOffered) =>
    (control.closest("label").hidden = control.disabled = !isOffered);
  target.oninput = () => {
    offer(edges, !target.value && edgeTables.length > 1);
    offer(seenBy, target.value && explainable.length > 0);
  };
  target.oninput();
  form.addEventListener("formdata", ({ formData }) => {
    const { version } = versionOf(formData.get("result"));
    if (version) formData.set("version", version);
  });
  const numeric = [...measures].filter(([, measure]) => measure.isNumeric).map(([name]) => name);
  const own = numeric.find((name) => name.startsWith(`${result?.name}.`));
  const group = groupColumn(result) && `${result.name}.${groupColumn(result).name}`;
  const isDistance = own?.endsWith(".distance");
  const colour = group && !(asked.group && labels.length > 1) ? group : isDistance ? own : "Label";
  setChoices($("#size"), numeric, own && !group && !isDistance ? own : "Degree");
  setChoices($("#colour"), [...measures.keys()], colour);
  const names = [...measures.keys()].filter((name) => name.includes("."));
  const likely = names.find((name) => /\.(name|title|code)\b/i.test(name));
  setChoices($("#name"), ["Key", ...names], likely);
  $(".looks").onchange = () => chosen && draw();
}

for (const button of $$("[data-zoom]")) {
  button.onclick = () =>
    button.dataset.zoom === "fit" ? drawing.fit() : drawing.zoom(+button.dataset.zoom);
}
let width = innerWidth;
addEventListener("resize", () => {
  // A phone's height changes as it scrolls, which is no reason to lose the reader's zoom.
  if (chosen && width !== innerWidth) drawing.fit();
  width = innerWidth;
});
fillControls();
inTurn(start);
