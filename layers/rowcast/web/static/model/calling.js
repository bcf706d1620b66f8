// Asking the model from another program: a command to paste and, where the API needs one, a key for it.

import { address, save } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { isSignedIn } from "../lib/session.js";
import { ModelKeys } from "../pages/keys.js";
import { Card, Problem } from "../parts/basics.js";
import { Copyable, shellWord } from "../parts/copyable.js";
import { typicalValue } from "./controls.js";

export function ApiTab({ name, version, form }) {
  const saving = useAction();
  const row = Object.fromEntries(form.fields.map((field) => [field.name, typicalValue(field)]));
  const body = { rows: [row], ...(version.current ? {} : { version: version.number }) };
  const command = [
    `curl ${shellWord(address(["models", name, "classify"]))}`,
    ...(isSignedIn() ? ['-H "Authorization: Bearer $ROWCAST_KEY"'] : []),
    "-H 'Content-Type: application/json'",
    `-d ${shellWord(JSON.stringify(body, null, 2))}`,
  ].join(" \\\n  ");
  return html`
    <${Card} title="Ask from your own software"
      about="Paste this into a terminal. It sends one typical row; a request may hold many.">
      <${Copyable} text=${command} what="command" />
      <p class="muted small">
        Add <code>"reasons": true</code> for what pushed each answer, or${" "}
        <code>"version": ${version.number}</code> to stay with this version. The OpenAPI document describes every route.
      </p>
      <div><button class="small" onClick=${() => saving.run(() => save("openapi.json", "openapi.json"))}>
        Download the OpenAPI document
      </button></div>
      <${Problem} error=${saving.error} />
    <//>
    ${isSignedIn() && html`<${ModelKeys} model=${name} />`}
  `;
}
