// Fields, dialogs, and showing a refusal where it belongs.

import { $, $$, fill, h, set } from "./dom.js";
import { toNumber } from "./json.js";

let fieldCount = 0;

export const input = (value, attributes = {}) =>
  h("input", { value, spellcheck: "false", autocomplete: "off", ...attributes });

/** `choices` are values, or pairs of a value and its text. */
export function setChoices(element, choices, value = element.value) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  const option = ([each, text]) => h("option", { value: each, selected: each === value }, text);
  return fill(element, pairs.map(option));
}

export const select = (choices, value, attributes = {}) =>
  setChoices(h("select", attributes), choices, value);

export const checkbox = (checked, attributes = {}) =>
  h("input", { type: "checkbox", checked: Boolean(checked), ...attributes });

export const check = (text, box) => h("label", { class: "check" }, box, text);

export const text = (control) => control.value.trim() || undefined;

/** What is no number is sent as it is, for the API to explain. */
export const number = (control) => toNumber(text(control)) ?? text(control);

export function tickList(values, ticked = []) {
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

/** A refusal whose message matches `blame` is shown at this field. */
export function field(label, control, { help, blame, note } = {}) {
  const id = `field-${++fieldCount}`;
  const isGroup = control.matches("div");
  const whole = h(
    "div",
    { class: "field" },
    h(
      "span",
      {},
      h("label", { id, for: !isGroup && `${id}-control` }, label),
      note && h("small", {}, note),
    ),
    set(control, { id: `${id}-control`, "aria-describedby": `${id}-help` }),
    help && h("span", { class: "help", id: `${id}-help` }, withCode(help)),
  );
  if (isGroup) set(control, { role: "group", "aria-labelledby": id });
  return Object.assign(whole, { blame });
}

/** The API's descriptions mark code with backticks. */
export const withCode = (text) =>
  text.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));

export function clearFaults(form) {
  $$(".fault", form).forEach((fault) => fault.remove());
  $$("[aria-invalid]", form).forEach((control) => control.removeAttribute("aria-invalid"));
  $(".notice.failed", form).hidden = true;
}

export function showFault(form, message) {
  // Faults in a request's shape come as sentences that each start with the path of their field.
  for (const sentence of message.split(/(?<=\.) (?=[\w.[\]]+: )/).reverse()) {
    const blamed = $$(".field", form).find(
      (each) => each.blame?.test(sentence) && !each.closest("[hidden]"),
    );
    if (!blamed) {
      fill($(".notice.failed", form), message).hidden = false;
      continue;
    }
    const place = /^([\w.[\]]+|In step \d+ \(\w+\)): (.)/;
    const words = sentence.replace(place, (_, __, first) => first.toUpperCase());
    blamed.append(h("span", { class: "fault", role: "alert" }, words));
    blamed.closest("details")?.setAttribute("open", "");
    const control = $("input, select, textarea", blamed);
    if (control) set(control, { "aria-invalid": "true" }).focus();
    else blamed.scrollIntoView({ block: "center" });
    blamed.dispatchEvent(new CustomEvent("fault", { detail: sentence }));
  }
}

/** While `work` is under way the form cannot be sent again, and what it throws is shown. */
export function onSubmit(form, work) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = $("button.primary", form);
    clearFaults(form);
    button.disabled = true;
    try {
      await work();
    } catch (error) {
      showFault(form, error.message);
    } finally {
      button.disabled = false;
    }
  });
}

/** A modal dialog. With no `verb` it only informs. It closes once `action` has succeeded. */
export function ask({ title, content, verb, isDangerous, action, dismiss = "Cancel" }) {
  const close = () => dialog.close();
  const form = h(
    "form",
    { class: "stack", novalidate: true },
    h("h2", {}, title),
    content,
    h("p", { class: "notice failed", role: "alert", hidden: true }),
    h(
      "div",
      { class: "actions" },
      h("button", { type: "button", onclick: close }, verb ? dismiss : "Close"),
      verb && h("button", { class: isDangerous ? "primary danger" : "primary" }, verb),
    ),
  );
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  onSubmit(form, () => action().then(close));
  document.body.append(dialog);
  dialog.showModal();
}

/** Browsers allow copying only on HTTPS and localhost; elsewhere the text is shown to select. */
export async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    return ask({ title: "Copy this", content: h("code", { class: "secret" }, text) });
  }
  const label = button.lastChild;
  button.dataset.label ??= label.textContent;
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = button.dataset.label), 1500);
}
