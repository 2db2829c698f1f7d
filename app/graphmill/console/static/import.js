// Takes files, has them previewed with the options chosen, and sends them.

import { api, call, graph, latestOnly, page } from "./api.js";
import { asOneFile } from "./archive.js";
import { $, fill, h, notice, size } from "./dom.js";
import { clearFaults, onSubmit } from "./forms.js";
import { pointAtOptions, readOptions, showOptions } from "./options.js";
import { describe } from "./preview.js";

const SAMPLE_BYTES = 1 << 20;
const NOT_IN_LINES = /\.(parquet|arrow|feather|xlsx|graphml|xml|zip|tar|tgz)(\.\w+)?$/i;
const BY_LABEL =
  "Each file's header tells whether it holds vertices or edges, and each row's label which " +
  "table it goes into. The run's page then lists the tables, and any rows that were set aside.";

const form = $("#import");
const controls = form.elements;
const drop = $(".drop");
const tableName = () => (controls.into.value === "table" ? controls.table.value.trim() : undefined);

let file;

/** Lines of text can be judged by their start. Other formats are sent whole, if small enough. */
async function sample() {
  const needsAll = NOT_IN_LINES.test(file.name) || (await file.slice(0, 4).text()) === "PAR1";
  if (file.size > SAMPLE_BYTES && !needsAll) return file.slice(0, SAMPLE_BYTES);
  return file.size <= form.dataset.previewBytes ? file : null;
}

function address(steps, extra = {}) {
  const table = tableName();
  if (table === "") throw new Error("Name the table to load the file into.");
  const mode = (!controls.mode.disabled && controls.mode.value) || undefined;
  const query = Object.entries({ ...readOptions(), mode, filename: file.name, ...extra }).flatMap(
    ([name, value = []]) => [value].flat().map((each) => [name, each]),
  );
  return api(["graphs", graph, ...(table ? ["tables", table] : []), "imports", ...steps], query);
}

const fetchPreview = latestOnly(async () => {
  if (tableName() === undefined) return { instead: BY_LABEL };
  const body = await sample();
  if (!body) return { instead: "This file is too large to preview. It can still be imported." };
  return call("POST", address(["preview"], { partial: body !== file }), body);
});

async function showPreview() {
  showOptions(tableName());
  let content;
  try {
    const answer = await fetchPreview();
    content = answer.instead ? h("p", { class: "padded dim" }, answer.instead) : describe(answer);
    pointAtOptions(answer.problem ?? "");
  } catch (error) {
    content = notice(error.message);
  }
  fill($("#preview"), h("header", {}, h("h2", {}, "Preview")), content);
}

function choose([...files]) {
  if (!files.length) return;
  file = asOneFile(files);
  const names = files.map(({ name }) => name);
  const stem = names[0]
    .split(".")[0]
    .replace(/[^\w-]+/g, "_")
    .replace(/^(?![a-z_])/i, "_");
  controls.table.value = form.dataset.table || stem.slice(0, 100);
  controls.exclude.value = "";
  drop.classList.add("filled");
  fill($("strong", drop), names.length > 3 ? `${names.length} files` : names.join(", "));
  fill($(".help", drop), `${size(file.size)} · drop or choose another to change it`);
  $("#details").hidden = false;
  showPreview();
}

form.addEventListener("change", ({ target }) => {
  clearFaults(form);
  if (target.type === "file") choose(target.files);
  else showPreview();
});
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
    if (type === "drop") choose(event.dataTransfer.files);
  });
}

onSubmit(form, async () => {
  if (!controls.mode.disabled && !controls.mode.value) {
    throw new Error("Choose whether to add to the rows that are there, or to replace them.");
  }
  // A browser reads no answer until it has sent the whole file, so it asks first.
  await call("POST", address(["check"], { size: file.size }));
  const sending = $("#sending");
  try {
    const run = await call("POST", address([]), file, (share) => {
      sending.hidden = false;
      fill($("span", sending), `Sent ${size(share * file.size)} of ${size(file.size)}`);
      $("progress", sending).value = share || 0;
    });
    location.assign(page(["runs", run.id]));
  } finally {
    sending.hidden = true;
  }
});
