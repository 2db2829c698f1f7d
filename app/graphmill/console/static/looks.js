// Turns a value of each vertex into its size or its colour.

import { UNREACHABLE } from "./api.js";
import { h } from "./dom.js";
import { isNumber } from "./json.js";

const HUES = 8;
const [SMALLEST, LARGEST] = [9, 21];

const isMeasured = (value) => isNumber(value) && value !== UNREACHABLE;
const shade = (share) => `hsl(${175 + 75 * share} ${55 + 10 * share}% ${72 - 24 * share}%)`;

/** Each measured value's place between the least and the greatest, from 0 to 1. */
function scaleOf(values) {
  const sorted = values.filter(isMeasured).sort((a, b) => (a < b ? -1 : 1));
  const [least, greatest] = [sorted[0], sorted.at(-1)];
  const range = Number(greatest) - Number(least);
  return {
    least,
    greatest,
    share: (value) => (range ? (Number(value) - Number(least)) / range : 0.3),
  };
}

/** A vertex's area follows its value. */
export function applySizes(vertices, read) {
  const { share } = scaleOf(vertices.map(read));
  for (const vertex of vertices) {
    const value = read(vertex);
    vertex.radius =
      SMALLEST + (isMeasured(value) ? Math.sqrt(share(value)) * (LARGEST - SMALLEST) : 0);
  }
}

/** Gives the entries of the legend. `known` are categories that keep their hue, in order. */
export function applyColours(vertices, { read, isNumeric, known = [] }) {
  const entry = (text, hue, colour) => {
    const dot = h("i", { class: `hue-${hue}` });
    if (colour) dot.style.setProperty("--hue", colour);
    return h("span", {}, dot, text);
  };
  const values = vertices.map(read);
  if (isNumeric) {
    const { least, greatest, share } = scaleOf(values);
    vertices.forEach((vertex, at) => {
      Object.assign(vertex, {
        hue: "none",
        colour: isMeasured(values[at]) && shade(share(values[at])),
      });
    });
    const brief = (value) =>
      String(typeof value === "number" && value % 1 ? +value.toPrecision(3) : value);
    const ends = [...new Set([least, greatest])].filter(isMeasured);
    const rest = !values.every(isMeasured) && entry("none", "none");
    return [ends.map((value) => entry(brief(value), "none", shade(share(value)))), rest];
  }
  const counts = new Map();
  values.forEach((value) => value != null && counts.set(value, (counts.get(value) ?? 0) + 1));
  const commonest = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
  const hues = [...new Set([...known, ...commonest])].slice(0, HUES);
  vertices.forEach((vertex, at) => {
    Object.assign(vertex, {
      hue: hues.includes(values[at]) ? hues.indexOf(values[at]) : "none",
      colour: null,
    });
  });
  const rest = values.some((value) => !hues.includes(value)) && entry("other", "none");
  return [hues.map((value, hue) => counts.has(value) && entry(String(value), hue)), rest];
}
