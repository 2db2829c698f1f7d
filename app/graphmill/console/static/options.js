// The options for reading a file, which imports and sources share. They are named as in the API.

import { $, $$ } from "./dom.js";

const options = () => $$("[data-option]");

export const excluded = () => $("[name=exclude]").value.split("\n").filter(Boolean);

/** Shows the options that apply to the table named, or with no name to a whole graph. */
export function showOptions(table) {
  const declared = $$("#tables option").find((each) => each.value === table);
  const holds =
    table === undefined
      ? ["graph"]
      : ["table", declared?.dataset.kind ?? $("[name=kind]").value, declared ? "declared" : "new"];
  const receiving = table === undefined ? $$("#tables [data-kind=edges]") : [declared];
  if (receiving.some((each) => each?.matches("[data-filled]"))) holds.push("filled");
  const applies = (conditions) => conditions.split(" ").every((each) => holds.includes(each));
  for (const part of $$("[data-if]")) {
    part.hidden = !part.dataset.if.split(", ").some(applies);
    $$("[name]", part).forEach((control) => (control.disabled = part.hidden));
  }
}

/** Each option's value, which is undefined if it is left out or does not apply. */
export function readOptions() {
  const valueOf = ({ name, type, checked, value }) => {
    if (name === "exclude") return value ? excluded() : undefined;
    return (type === "checkbox" && !checked) || !value ? undefined : value;
  };
  return Object.fromEntries(
    options().map((control) => [control.name, control.disabled ? undefined : valueOf(control)]),
  );
}

export function writeOptions(given) {
  for (const control of options().filter(({ name }) => name in given)) {
    const value = [given[control.name]].flat().join("\n");
    if (control.type === "checkbox") control.checked = value === control.value;
    else control.value = value;
    if (control.matches("select") && control.value !== value)
      control.add(new Option(value, value, true, true));
    control.closest("details")?.setAttribute("open", "");
  }
}

/** Marks the options that a message names as its remedy, such as `encoding=`. */
export function pointAtOptions(message) {
  for (const control of options()) {
    const isNamed = !control.disabled && new RegExp(`\\b${control.name}=`).test(message);
    control.classList.toggle("remedy", isNamed);
    if (isNamed) control.closest("details")?.setAttribute("open", "");
  }
}
