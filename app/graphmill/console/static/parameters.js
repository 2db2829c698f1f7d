// Fields for an algorithm's parameters, made from their JSON Schema.

import { h } from "./dom.js";
import { field, input, select } from "./forms.js";
import { parse, stringify, toNumber } from "./json.js";

/** The forms that a value may take, with references followed. */
function formsOf(schema, root) {
  if (schema.$ref) return formsOf(root.definitions[schema.$ref.split("/").pop()], root);
  return (schema.anyOf ?? schema.allOf)?.flatMap((each) => formsOf(each, root)) ?? [schema];
}

const lines = (text, separator) =>
  text
    .split(separator)
    .map((line) => line.trim())
    .filter(Boolean);

/** Text that fits no form is sent as it is, for the API to explain. Keys always stay text. */
function fromText(text, schema, root) {
  const forms = formsOf(schema, root);
  const takes = (...types) => forms.find((form) => types.includes(form.type));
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

function controlFor(name, schema, root, text, labels) {
  const forms = formsOf(schema, root);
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

/** The fields, required ones first, and a function that reads their values. */
export function parameterFields(root, given, labels) {
  const isRequired = (name) => root.required?.includes(name) ?? false;
  const schemas = Object.entries(root.properties ?? {}).sort(
    ([a], [b]) => isRequired(b) - isRequired(a),
  );
  const parts = schemas.map(([name, schema]) => {
    const control = controlFor(name, schema, root, toText(given[name]), labels);
    const blame = new RegExp(`parameter '${name}'|^(parameters\\.)?${name}\\b`);
    const note = isRequired(name) && "required";
    const read = () =>
      control.value.trim() ? [[name, fromText(control.value.trim(), schema, root)]] : [];
    return { element: field(name, control, { help: schema.description, blame, note }), read };
  });
  return {
    elements: parts.map((part) => part.element),
    read: () => Object.fromEntries(parts.flatMap((part) => part.read())),
  };
}
