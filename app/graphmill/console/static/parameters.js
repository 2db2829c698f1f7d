// Fields for an algorithm's parameters and a step's settings, made from their JSON Schema.

import { fill, h, set } from "./dom.js";
import { field, input, select, setChoices, text, withCode } from "./forms.js";
import { parse, stringify, toNumber } from "./json.js";

/** The forms that a value may take, with references followed. */
function formsOf(schema, root) {
  if (schema.$ref) return formsOf(root.definitions[schema.$ref.split("/").pop()], root);
  return (schema.anyOf ?? schema.allOf)?.flatMap((each) => formsOf(each, root)) ?? [schema];
}

/** Such a value is one table's name, or a list of them. */
const isTables = (forms) => forms.map((form) => form.type).join() === "string,array";

const lines = (text, separator) =>
  text
    .split(separator)
    .map((line) => line.trim())
    .filter(Boolean);

/** Text that fits no form is sent as it is, for the API to explain. Keys always stay text. */
function fromText(text, schema, root) {
  const forms = formsOf(schema, root);
  const takes = (...types) => forms.find((form) => types.includes(form.type));
  if (isTables(forms)) return text.includes(",") ? lines(text, ",") : text;
  if (takes("array"))
    return lines(text, "\n").map((line) => fromText(line, takes("array").items ?? {}, root));
  if (takes("string")) return text;
  if (takes("integer", "number") && toNumber(text) !== undefined) return toNumber(text);
  const each = takes("object")?.additionalProperties;
  if (each && /^[\w-]+\s*:/.test(text)) {
    const pairs = lines(text, ",").map((pair) => lines(pair, ":"));
    return Object.fromEntries(pairs.map(([name, item = ""]) => [name, fromText(item, each, root)]));
  }
  try {
    return parse(text);
  } catch {
    return text;
  }
}

function toText(value) {
  if (Array.isArray(value)) return value.map(toText).join("\n");
  if (value == null || typeof value !== "object") return String(value ?? "");
  const isFlat = Object.values(value).every((item) => typeof item !== "object");
  return isFlat
    ? Object.entries(value)
        .map((pair) => pair.join(": "))
        .join(", ")
    : stringify(value);
}

function controlFor(name, schema, root, value, labels) {
  const [forms, text] = [formsOf(schema, root), toText(value)];
  if (isTables(forms)) return input([value ?? []].flat().join(", "));
  const isRequired = root.required?.includes(name);
  const fallback = toText(schema.default);
  const listed =
    forms[0].type === "boolean"
      ? [
          ["true", "Yes"],
          ["false", "No"],
        ]
      : forms[0].enum?.map(String);
  const choices = /Label$/.test(name) ? labels : forms.length === 1 && listed;
  if (choices)
    return select(
      fallback || isRequired ? choices : [["", "Not set"], ...choices],
      text || fallback,
    );
  if (forms.some((form) => form.type === "array")) {
    return h(
      "textarea",
      { rows: 2, placeholder: fallback || "One on each line", spellcheck: "false" },
      text,
    );
  }
  const isMapping = forms.some((form) => form.type === "object" && form.additionalProperties);
  return input(text === fallback ? "" : text, {
    placeholder: isMapping ? `100, or ${labels[0]}: 100` : fallback,
  });
}

/** Fields for these properties of a schema, required ones first, and a function that reads them. */
export function schemaFields(root, names, given, labels) {
  const isRequired = (name) => root.required?.includes(name) ?? false;
  const parts = [...names]
    .sort((a, b) => isRequired(b) - isRequired(a))
    .map((name) => {
      const schema = root.properties[name];
      const control = controlFor(name, schema, root, given[name], labels);
      const blame = new RegExp(`parameter '${name}'|^(parameters\\.|In (the )?)?${name}\\b`);
      const note = isRequired(name) && "required";
      const untouched = !control.matches("select") && control.value;
      const read = () => {
        if (!control.value.trim()) return [];
        // A value that text cannot spell, such as a list of one name, stays as it was saved.
        const isKept = control.value === untouched && given[name] != null;
        return [[name, isKept ? given[name] : fromText(control.value.trim(), schema, root)]];
      };
      const help = schema.description;
      return { element: field(name, set(control, { name }), { help, blame, note }), read };
    });
  return {
    elements: parts.map((part) => part.element),
    read: () => Object.fromEntries(parts.flatMap((part) => part.read())),
  };
}

/** The choice of an algorithm, and the parts that follow it. */
export function algorithmFields(offers, saved, labels) {
  const titles = offers.map(({ name, title }) => [name, title]);
  const [choice, engine] = [select(titles, saved.algorithm ?? "pagerank"), select([])];
  const offer = () => offers.find(({ name }) => name === choice.value);
  const [description, parameters] = [h("p", { class: "dim" }), h("div", { class: "pair" })];
  let fields;

  function show() {
    const given = choice.value === saved.algorithm ? saved : {};
    const schema = offer().parameters;
    const names = Object.keys(schema.properties ?? {});
    fields = schemaFields(schema, names, given.parameters ?? {}, labels);
    const none = h("p", { class: "dim" }, "This algorithm has no parameters.");
    fill(parameters, names.length ? fields.elements : none);
    fill(description, withCode(offer().description));
    setChoices(engine, [["", "Automatic"], ...offer().engines], given.engine ?? "");
  }

  choice.onchange = show;
  show();
  return {
    choice: field("Algorithm", choice, { blame: /^algorithm:/ }),
    engine: field("Engine", engine, { blame: /\bengine\b/ }),
    description,
    parameters,
    offer,
    read: () => ({ algorithm: choice.value, parameters: fields.read(), engine: text(engine) }),
  };
}
