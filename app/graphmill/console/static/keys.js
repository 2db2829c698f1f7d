// Issues a key, and shows its secret the one time that it is known.

import { api, call } from "./api.js";
import { $, h, icon } from "./dom.js";
import { ask, check, checkbox, copy, field, input, select } from "./forms.js";
import { refresh } from "./page.js";

const ROLES = [
  ["reader", "Reader: looks up, queries and exports"],
  ["writer", "Writer: also loads data and runs jobs"],
  ["admin", "Admin: also manages graphs and keys"],
];

function showSecret({ name, key }) {
  const button = h(
    "button",
    { type: "button", onclick: () => copy(key, button) },
    icon("copy"),
    "Copy",
  );
  const warning = h("p", { class: "dim" }, "Keep it somewhere safe now. It is not shown again.");
  ask({
    title: `The key for ${name}`,
    content: [warning, h("code", { class: "secret" }, key), button],
  });
}

$("#new-key").addEventListener("click", ({ currentTarget }) => {
  const name = input("", { placeholder: "search-frontend" });
  const role = select(ROLES, "reader");
  const boxes = JSON.parse(currentTarget.dataset.graphs).map((value) => checkbox(false, { value }));
  const choices = h(
    "div",
    { class: "checks" },
    boxes.map((box) => check(box.value, box)),
  );
  ask({
    title: "New key",
    content: [
      field("Name", name, { help: "Who or what will use it.", blame: /^name/ }),
      field("Role", role),
      boxes.length > 0 &&
        field("Graphs", choices, { help: "With none chosen, it reaches all of them." }),
    ],
    verb: "Issue key",
    async action() {
      const graphs = boxes.filter((box) => box.checked).map((box) => box.value);
      const request = {
        name: name.value.trim(),
        role: role.value,
        graphs: graphs.length ? graphs : null,
      };
      showSecret(await call("POST", api(["keys"]), request));
      await refresh();
    },
  });
});
