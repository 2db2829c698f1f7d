// Calls to the JSON API, which holds every rule. A refusal is thrown with the API's own message.

import { parse, stringify } from "./json.js";

export const graph = document.querySelector("main").dataset.graph;
export const UNREACHABLE = 2n ** 63n - 1n;

const CSRF_TOKEN = document.querySelector("meta[name=csrf-token]")?.content;
// Such a remedy is no use to someone in a browser.
const API_ADVICE = / To change [\w ]+, use PUT\.$/;
const NO_ANSWER = "The server did not answer. Check that it is running, and try again.";

function address(root, steps, query) {
  const search = String(new URLSearchParams(query));
  return `${root}/${steps.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

export const api = (steps, query = {}) => address("/api/v1", steps, query);
export const page = (steps, query = {}) => address("/console", steps, query);

/** Sends a Blob as it is, and anything else as JSON. Unlike fetch, this can report an upload. */
export function call(method, url, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    if (CSRF_TOKEN) request.setRequestHeader("X-CSRF-Token", CSRF_TOKEN);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new Error(NO_ANSWER));
    request.onload = () => {
      const isJson = request.getResponseHeader("Content-Type") === "application/json";
      const answer = isJson && request.responseText ? parse(request.responseText) : null;
      if (request.status < 400) resolve(answer);
      else
        reject(
          new Error(
            answer?.error.message.replace(API_ADVICE, "") ??
              `The server answered ${request.status}.`,
          ),
        );
    };
    if (body === undefined || body instanceof Blob) return request.send(body);
    request.setRequestHeader("Content-Type", "application/json");
    request.send(stringify(body));
  });
}

/** Every item of a list route. */
export async function list(steps) {
  let answer = await call("GET", api(steps));
  const items = answer.data;
  while (answer.next_cursor) {
    answer = await call("GET", api(steps, { cursor: answer.next_cursor }));
    items.push(...answer.data);
  }
  return items;
}

/** Wraps an async function so that a call which a later one has overtaken never settles. */
export function latestOnly(work) {
  let latest;
  return (...given) =>
    new Promise((resolve, reject) => {
      const mine = (latest = work(...given));
      mine.then(
        (value) => mine === latest && resolve(value),
        (error) => mine === latest && reject(error),
      );
    });
}
