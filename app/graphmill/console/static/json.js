// JSON in which integers past 2^53 are BigInts, since a double would round them.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}"]+/g;

/** A number as its JSON spelling gives it, or undefined if the text is not one. */
export function toNumber(text) {
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(+text) ? +text : BigInt(text);
  return /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) && isFinite(+text) ? +text : undefined;
}

export function parse(text) {
  JSON.parse(text); // It judges the syntax, so the walk below need not.
  const tokens = text.match(TOKEN);
  let at = 0;

  function next() {
    const token = tokens[at++];
    if (token !== "[" && token !== "{") return toNumber(token) ?? JSON.parse(token);
    const items = [];
    while (tokens[at] !== "]" && tokens[at] !== "}") {
      items.push(token === "[" ? next() : [JSON.parse(tokens[at++]), next()]);
    }
    at++;
    return token === "[" ? items : Object.fromEntries(items);
  }

  return next();
}

export function stringify(value) {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${given.map(([name, item]) => `${JSON.stringify(name)}:${stringify(item)}`).join(",")}}`;
}

export const isNumber = (value) => typeof value === "number" || typeof value === "bigint";
