// Signs in with a key, or with the one-time token in the address's fragment.

import { call, page } from "./api.js";
import { $ } from "./dom.js";
import { onSubmit, showFault } from "./forms.js";

const form = $("form");

async function signIn(proof) {
  await call("POST", page(["session"]), proof);
  const wanted = new URLSearchParams(location.search).get("next");
  location.replace(wanted?.startsWith(page([])) ? wanted : page([]));
}

function useLink() {
  const link = location.hash.slice(1);
  if (!link) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn({ link }).catch((error) => showFault(form, error.message));
}

onSubmit(form, () => signIn({ key: form.elements.key.value }));
addEventListener("hashchange", useLink);
useLink();
