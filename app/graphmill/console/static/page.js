// What every page has: buttons that call the API, and parts that keep themselves up to date.

import { api, call, graph, page } from "./api.js";
import { $, $$, facts, figure, h, size } from "./dom.js";
import { ask, field, input } from "./forms.js";
import { parse } from "./json.js";

const IDLE_SECONDS = 5;

/** Fetches this page again, and swaps the parts marked `data-live` that have changed. */
export async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement;
  for (const part of $$("[data-live]")) {
    const update = fresh.getElementById(part.id);
    if (update && !update.isEqualNode(part)) part.replaceWith(update);
  }
  if (!focused.isConnected) {
    $$("main a, main button")
      .find((each) => each.isEqualNode(focused))
      ?.focus();
  }
  $("main").dataset.refresh = $("main", fresh)?.dataset.refresh ?? IDLE_SECONDS;
}

async function keepFresh() {
  const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  while (+$("main").dataset.refresh) {
    await pause($("main").dataset.refresh);
    // A server that is restarting is simply asked again.
    if (!document.hidden && !$("dialog")) await refresh().catch(() => pause(IDLE_SECONDS));
  }
}

async function act(button) {
  const { method, url, body, then, confirm, detail, typed } = button.dataset;
  const proof = typed && input("");

  async function action() {
    if (proof && proof.value !== typed) throw new Error(`Type ${typed} to confirm.`);
    await call(method, url, body && parse(body));
    if (then) location.assign(then);
    else location.reload();
  }

  if (!confirm) return action();
  ask({
    title: confirm,
    content: [h("p", { class: "dim" }, detail), proof && field(`Type ${typed} to confirm`, proof)],
    verb: button.textContent,
    dismiss: "Go back",
    isDangerous: button.matches(".danger"),
    action,
  });
}

async function confirmRun(job) {
  const steps = ["graphs", graph, "jobs", job];
  const { vertices, edges, memory_bytes, seconds, cost } = await call(
    "GET",
    api([...steps, "estimate"]),
  );
  const time = seconds < 1 ? "Under a second" : `About ${figure(Math.round(seconds))} s`;
  ask({
    title: `Run ${job}?`,
    content: [
      facts([
        ["Vertices", figure(vertices)],
        ["Edges", figure(edges)],
        ["Memory", `About ${size(memory_bytes)}`],
        ["Time", seconds === null ? "Known after the first run" : time],
        ["Cost", cost === null ? "None: no prices are set" : `About ${figure(cost)}`],
      ]),
      h(
        "p",
        { class: "help" },
        "Estimated before filters. What is served stays until the run succeeds.",
      ),
    ],
    verb: "Start run",
    async action() {
      const run = await call("POST", api([...steps, "runs"]));
      location.assign(page(["runs", run.id]));
    },
  });
}

function newGraph() {
  const name = input("", { placeholder: "social" });
  ask({
    title: "New graph",
    content: field("Name", name, {
      help: "Letters, digits, `_` and `-`. It cannot change later.",
      blame: /./,
    }),
    verb: "Create graph",
    async action() {
      const created = await call("POST", api(["graphs"]), { name: name.value.trim() });
      location.assign(page(["graphs", created.name]));
    },
  });
}

document.addEventListener("click", async ({ target }) => {
  $$(".menu[open]").forEach((menu) => (menu.open = $("summary", menu).contains(target)));
  const button = target.closest("button");
  try {
    if (button?.dataset.method) await act(button);
    else if (button?.dataset.run) await confirmRun(button.dataset.run);
    else if (button?.matches("[data-new-graph]")) newGraph();
  } catch (error) {
    ask({ title: "That did not work", content: h("p", { class: "dim" }, error.message) });
  }
});

keepFresh();
