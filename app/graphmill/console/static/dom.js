// Builds elements. Text always goes in as text, never as markup.

import { graph, page, UNREACHABLE } from "./api.js";
import { isNumber, stringify } from "./json.js";

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Replaces an element's children. Arrays are flattened, and what is false or null is left out. */
export function fill(element, ...children) {
  const shown = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.replaceChildren(...shown);
  return element;
}

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  fill(set(document.createElement(tag), attributes), children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);

export const icon = (name) =>
  svg(
    "svg",
    { class: "icon", "aria-hidden": "true" },
    svg("use", { href: `${page(["static", "icons.svg"])}#${name}` }),
  );

export const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: 4 });

export const counted = (count, one, many = `${one}s`) =>
  `${figure(count)} ${count === 1 ? one : many}`;

export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  const amount = (bytes / 1024 ** power).toLocaleString("en", { maximumSignificantDigits: 3 });
  return `${amount} ${["bytes", "KB", "MB", "GB", "TB"][power]}`;
}

export const isScalar = ({ type }) => type !== "list" && type !== "struct";

/** A stored value, exactly. */
export function shown(value, column) {
  if (value === null) return h("span", { class: "dim" }, "null");
  if (value === UNREACHABLE && column === "distance") {
    return [h("span", { class: "tag" }, "unreachable"), ` ${value}`];
  }
  return typeof value === "string" ? value : stringify(value);
}

export function cell(value, column) {
  if (["id", "src", "dst"].includes(column) && typeof value === "string") {
    const href = page(["graphs", graph, "explore"], { id: value });
    return h("td", {}, h("a", { class: "id", href }, value));
  }
  const content = value !== undefined && h("span", { class: "clip" }, shown(value, column));
  return h("td", { class: isNumber(value) && "number" }, content);
}

/** `heads` are th elements, and each row is a list of td elements. */
export function table(heads, rows) {
  const body = h(
    "tbody",
    {},
    rows.map((cells) => h("tr", {}, cells)),
  );
  const whole = h("table", { class: "data" }, h("thead", {}, h("tr", {}, heads)), body);
  return h("div", { class: "scroll" }, whole);
}

export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );

export const notice = (text, tone = "failed") =>
  h("p", { class: `notice inset ${tone}`, role: "alert" }, text);
