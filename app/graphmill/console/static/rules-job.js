// The fields of a program of rules.

import { $, fill, h } from "./dom.js";
import { field, input, number } from "./forms.js";

const PLACE = /^Line (\d+), column (\d+): /;
const BOUNDS = { max_facts: "Most facts to derive", max_rounds: "Most rounds of a recursion" };

/** A program to start from, which stays small on any graph. */
function example(tables) {
  const edges = tables.find((table) => table.kind === "edge");
  const facts = edges ? `@bind("${edges.name}") edge(X, Y).` : 'edge("a", "b"). edge("b", "a").';
  return `${facts}\n\nmutual(X, Y) :- edge(X, Y), edge(Y, X).\n\n@output("mutual").\n`;
}

/** Selects the word that a fault names, since a text area shows no line numbers. */
function selectPlace(program, [, line, column]) {
  const above = program.value.split("\n").slice(0, line - 1);
  const start = above.reduce((length, each) => length + each.length + 1, column - 1);
  program.setSelectionRange(start, start + program.value.slice(start).match(/^\w+|^.?/)[0].length);
}

export function ownFields({ saved, tables, nameField }) {
  const program = h("textarea", { class: "code", rows: 14, spellcheck: "false" });
  program.value = saved.program ?? example(tables);
  const programField = field("Program", program, {
    help: "`@bind` reads a table or a file, and each `@output` becomes a table.",
    blame: /^Line \d|^program:|^The program|^Table '.*' exists/,
  });
  programField.addEventListener("fault", ({ detail }) => {
    if (PLACE.test(detail)) selectPlace(program, detail.match(PLACE));
  });
  const bounds = Object.keys(BOUNDS).map((name) => [
    name,
    input(saved[name], { placeholder: "The default" }),
  ]);
  fill($("#what"), h("div", { class: "pair" }, nameField));
  fill($("#program"), programField);
  return {
    advanced: bounds.map(([name, control]) =>
      field(BOUNDS[name], control, { blame: new RegExp(`^${name}:`) }),
    ),
    read: () => ({
      program: program.value,
      ...Object.fromEntries(bounds.map(([name, control]) => [name, number(control)])),
    }),
  };
}
