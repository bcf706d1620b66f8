// API keys: all of them on a page of their own, and on a model's API tab those that can ask it.

import { post, remove } from "../lib/api.js";
import { announce } from "../lib/attention.js";
import { html, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { useAction, useList } from "../lib/loading.js";
import { link } from "../lib/place.js";
import { moment } from "../lib/words.js";
import { Card, Delete, Field, More, Pending, Problem, Title } from "../parts/basics.js";
import { Copyable, shellWord } from "../parts/copyable.js";

const start = (key) => `rck_${key.id}…`;

export function KeysPage() {
  return html`
    <${Title} text="Keys" />
    <${Card} title="Every key" about="A key lets a program use Rowcast. Make one on its model's API tab.">
      <${KeyList} list=${useList(["keys"])} />
    <//>
  `;
}

export function ModelKeys({ model }) {
  const list = useList(["keys"], { model });
  const [name, setName] = useState("");
  const [, setSecrets] = useKept("secrets", {});
  const action = useAction();
  const make = (event) => {
    event.preventDefault();
    action.run(async () => {
      const made = await post(["keys"], { name: name.trim(), model });
      setSecrets((last) => ({ ...last, [made.id]: made.key }));
      setName("");
      list.reload();
      announce("The key has been made, and is shown below.");
    });
  };
  return html`<${Card} title="Keys" about="A key made here can ask this model, and do nothing else.">
    <form class="stack close" onSubmit=${make}>
      <div class="fields roomy">
        <${Field} label="What the key is for" required pattern=".*\\S.*" title="A name, such as the shop's website"
          maxlength="60" value=${name} onValue=${setName} />
      </div>
      <div><button aria-disabled=${action.busy}>Make a key</button></div>
      <${Problem} error=${action.error} />
    </form>
    <${KeyList} list=${list} />
  <//>`;
}

function KeyList({ list }) {
  const [secrets] = useKept("secrets", {});
  if (!list.value) return html`<${Pending} ...${list} />`;
  if (!list.value.length && !list.more) return html`<p class="muted">No keys yet.</p>`;
  return html`
    <ul class="list">${list.value.map((key) => html`<li key=${key.id}>
      <div>
        <strong>${key.name}</strong> <code>${start(key)}</code>${" "}
        ${!key.active && html`<span class="badge warn">No longer works</span>`}
        <p class="hint">
          ${key.model
            ? html`Can ask <a href=${link(["models", key.model, "api"])}>${key.model}</a>`
            : "Can do everything, with all models"}
          ${`. Made ${moment(key.created)}. `}${expiry(key)}
        </p>
      </div>
      <${Delete} what="the key ${key.name} (${start(key)})"
        consequence="Programs that use it, or a key made with it, stop getting answers."
        onDelete=${() => remove(["keys", key.id]).then(list.reload)} />
      ${secrets[key.id] && html`<div class="stack close whole">
        <p class="notice info">
          Keep this key safe: once you reload or close this page, it is never shown again. Paste it before the command.
        </p>
        <${Copyable} text="export ROWCAST_KEY=${shellWord(secrets[key.id])}" what="key" />
      </div>`}
    </li>`)}</ul>
    <${More} list=${list} />
  `;
}

function expiry({ active, expires }) {
  if (!active) return "It has run out, or the sign-in or key that made it has ended.";
  return expires && `Runs out ${moment(expires)}.`;
}
