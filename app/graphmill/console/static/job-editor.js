// The job editor: what all jobs have. The module of the job's kind adds the rest.

import { api, call, graph, list, page } from "./api.js";
import { $, fill, h } from "./dom.js";
import { field, input, number, onSubmit, text, tickList } from "./forms.js";
import { scheduleFields } from "./schedule.js";

const form = $("#editor");
const { job: savedName, kind } = form.dataset;
const steps = ["graphs", graph, "jobs"];
const [{ ownFields }, offers, allTables, saved] = await Promise.all([
  import(`./${kind}-job.js`),
  list(["algorithms"]),
  list(["graphs", graph, "tables"]),
  savedName ? call("GET", api([...steps, savedName])) : {},
]);
const tables = allTables.filter((table) => table.job !== savedName);
const labels = tables.filter((table) => table.kind === "vertex").map((table) => table.name);

const name = input(savedName, { disabled: Boolean(savedName) });
const chosenName = () => text(name) ?? name.placeholder;
const schedule = scheduleFields(saved.schedule);
const after = tickList(
  tables.map((table) => table.name),
  saved.after,
);
const gate = input(saved.publish_if, {
  placeholder:
    kind === "algorithm" ? "edges > 0.9 * previous.edges" : "input_rows >= previous.input_rows",
});
const [memory, seconds] = ["memory_mb", "seconds"].map((limit) =>
  input(saved.limits?.[limit], { placeholder: "The instance's" }),
);
const own = await ownFields({
  saved,
  tables,
  labels,
  offers: offers.sort((a, b) => a.title.localeCompare(b.title)),
  nameField: field("Name", name, { blame: /^name:|^Job '.*' exists/ }),
});

function showDependents() {
  const [stem, taken] = [own.stem?.() ?? kind, JSON.parse(form.dataset.taken)];
  const numbered = taken.map((_, at) => `${stem}_${at + 2}`);
  name.placeholder = [stem, ...numbered].find((each) => !taken.includes(each));
  own.show?.(chosenName());
}

fill(
  $("#schedule"),
  schedule.element,
  tables.length > 0 &&
    field("Also run after new data in", after.element, {
      help: "It waits for all that are chosen.",
      blame: /^after/,
    }),
);
const advanced = [
  field("Memory limit in MB", memory, { blame: /^limits\.memory_mb/ }),
  field("Time limit in seconds", seconds, { blame: /^limits\.seconds/ }),
  own.advanced,
  field("Publish only if", gate, {
    help: "A condition on the run's summary.",
    blame: /^publish_if/,
  }),
];
fill(
  $("#advanced"),
  h(
    "details",
    { open: Boolean(saved.publish_if || saved.limits || own.usesAdvanced) },
    h("summary", {}, "Advanced settings"),
    h("div", { class: "pair" }, advanced),
  ),
);

form.addEventListener("change", showDependents);
showDependents();
form.hidden = false;

onSubmit(form, async () => {
  const definition = {
    ...saved,
    ...own.read(),
    name: chosenName(),
    kind,
    schedule: schedule.read(),
    after: after.read(),
    publish_if: text(gate),
    limits:
      text(memory) || text(seconds)
        ? { memory_mb: number(memory), seconds: number(seconds) }
        : null,
  };
  await (savedName
    ? call("PUT", api([...steps, savedName]), definition)
    : call("POST", api(steps), definition));
  location.assign(page([...steps, definition.name]));
});
