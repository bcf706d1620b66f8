// Cards, notices and labelled controls.

import { announce } from "../lib/attention.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { useAction } from "../lib/loading.js";

const LONGEST_CHOICE = 32; // A closed list cuts a longer one short, so it is repeated below.

export function Card({ title, about, children }) {
  const id = useId();
  return html`<section class="card stack" aria-labelledby=${id}>
    <header><h2 id=${id}>${title}</h2>${about && html`<p>${about}</p>`}</header>
    ${children}
  </section>`;
}

/** The page's heading, which also names the browser's tab. */
export function Title({ text }) {
  useLayoutEffect(() => void (document.title = `${text} · Rowcast`), [text]);
  return html`<h1>${text}</h1>`;
}

/** An error, which brings itself into view. The children are the ways out of it. */
export function Problem({ error, children }) {
  const notice = useRef(null);
  useLayoutEffect(() => void notice.current?.scrollIntoView({ block: "nearest" }), [error?.message]);
  return error && html`<div class="notice error" role="alert" ref=${notice}>
    <p>${error.message}</p>
    ${children}
  </div>`;
}

/** Beside something from `useLoaded` that could not be brought up to date. */
export function Stalled({ error }) {
  return error?.transient && html`<p class="notice" role="alert">
    Rowcast is not answering. This page keeps trying, and nothing that you have entered is lost.
  </p>`;
}

export function Warnings({ title, warnings, kind = "", children }) {
  if (!warnings.length) return null;
  return html`<div class="notice ${kind}">
    <strong>${title}</strong>
    ${warnings.length > 1
      ? html`<ul>${warnings.map((text) => html`<li>${text}</li>`)}</ul>`
      : html`<p>${warnings[0]}</p>`}
    ${children}
  </div>`;
}

/** What stands in for something from `useLoaded` that has not arrived. The children lead away from what is missing. */
export function Pending({ error, reload, children }) {
  if (!error) return html`<p class="loading">Loading…</p>`;
  if (error.transient) return html`<${Stalled} error=${error} />`;
  const missing = [404, 422].includes(error.status); // An address that the API cannot read names nothing either.
  return html`<${Problem} error=${error.status === 422 ? { message: "This link is damaged." } : error}>
    ${missing
      ? children ?? html`<a href="#/models">See the models that exist</a>`
      : html`<button class="small" onClick=${reload}>Try again</button>`}
  <//>`;
}

/** Controls that are folded away. It opens for a mistake in one, at which a browser could not otherwise point. */
export function Folded({ summary, children }) {
  return html`<details onInvalidCapture=${(event) => (event.currentTarget.open = true)}>
    <summary>${summary}</summary>
    ${children}
  </details>`;
}

/** A table may be wider than a phone, and a keyboard must be able to scroll it. */
export function Scroll({ label, kind = "", children }) {
  return html`<div class="scroll ${kind}" role="group" aria-label=${label} tabindex="0">${children}</div>`;
}

/** A table of figures, in which each row's first cell names it. */
export function Figures({ label, headings, rows }) {
  return html`<${Scroll} label=${label}><table class="figures">
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map(([name, ...cells]) => html`<tr>
      <th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}
    </tr>`)}</tbody>
  </table><//>`;
}

/** A labelled control. `options`, as [value, label] pairs, make it a list to choose from; `tag` may be "textarea". */
export function Field({ label, hint, options, tag = "input", onValue, ...attributes }) {
  const id = useId();
  const shared = { id, "aria-describedby": `${id}-hint`, onInput: (event) => onValue(event.target.value), ...attributes };
  const chosen = String(options?.find(([value]) => value === attributes.value)?.[1] ?? "");
  return html`<div class="field ${tag === "textarea" ? "wide" : ""}">
    <label for=${id}>${label.split(/(?<=_)/).map((part) => html`${part}<wbr />`)}</label>
    ${options ? html`<select ...${shared}><${Options} options=${options} /></select>` : html`<${tag} ...${shared} />`}
    <span class="hint">
      ${chosen.length > LONGEST_CHOICE && html`<span class="chosen" aria-hidden="true">${chosen}</span>`}
      <span id="${id}-hint">${hint}</span>
    </span>
  </div>`;
}

export function Options({ options }) {
  return options.map(([value, label]) => html`<option value=${value}>${label}</option>`);
}

export const asOptions = (values) => values.map((value) => [value, value]);

export function Tick({ label, hint, checked, onValue }) {
  return html`<label class="tick">
    <input type="checkbox" checked=${checked} onChange=${(event) => onValue(event.target.checked)} />
    <span>${label}${hint && html` <span class="hint">${hint}</span>`}</span>
  </label>`;
}

/** A button that asks before it deletes, and shows a failure where it asked. `what` completes "Delete …?". */
export function Delete({ what, consequence, onDelete }) {
  const dialog = useRef(null);
  const id = useId();
  const [asking, setAsking] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), [asking]);
  const action = useAction();
  const confirm = () => action.run(async () => {
    await onDelete();
    dialog.current?.close();
    announce(`Deleted ${what}.`);
  });
  return html`
    <button class="small quiet danger" aria-label="Delete ${what}" onClick=${() => setAsking(true)}>Delete</button>
    ${asking && html`<dialog class="card" ref=${dialog} aria-labelledby=${id} onClose=${() => setAsking(false)}>
      <div class="stack">
        <h2 id=${id}>Delete ${what}?</h2>
        <p>${consequence} This cannot be undone.</p>
        <${Problem} error=${action.error} />
        <div class="row">
          <button onClick=${() => dialog.current.close()}>Keep it</button>
          <button class="primary danger" aria-disabled=${action.busy} onClick=${confirm}>Delete for good</button>
        </div>
      </div>
    </dialog>`}
  `;
}

export function More({ list, label = "Show more" }) {
  return list.more && html`<div><button class="small" onClick=${list.more}>${label}</button></div>`;
}
