// Pasting one case's related rows into the form, in place of typing the figures that are worked out from them.

import { html } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { listed } from "../lib/words.js";
import { Field, Tick } from "../parts/basics.js";

/** `hides(field)` says which controls it replaces, and `question(row)` gives the request's `rows` and `related`. */
export function useRelatedRows(form, jobId) {
  const [given, setGiven] = useKept(`related ${jobId}`, { on: false, keys: {}, texts: {} });
  const tables = Object.entries(form.related ?? {});
  const keys = (form.related_by ?? []).filter((name) => !form.fields.some((field) => field.name === name));
  const set = (part, name) => (value) => setGiven((last) => ({ ...last, [part]: { ...last[part], [name]: value } }));
  const controls = tables.length > 0 && html`
    <${Tick} label="Work out the figures from related rows" checked=${given.on}
      onValue=${(on) => setGiven((last) => ({ ...last, on }))} />
    ${given.on && html`<div class="fields">
      ${keys.map((name) => html`<${Field} label=${name} required value=${given.keys[name] ?? ""} onValue=${set("keys", name)} />`)}
      ${tables.map(([name, columns]) => html`<${Field} tag="textarea" rows="4" label="Rows of ${name}"
        hint="Paste them from a spreadsheet, with the row of names. It needs ${listed(columns)}."
        value=${given.texts[name] ?? ""} onValue=${set("texts", name)} />`)}
    </div>`}
  `;
  const question = (row) => (given.on ? {
    rows: [{ ...row, ...given.keys }],
    related: Object.fromEntries(tables.map(([name]) => [name, given.texts[name] ?? ""])),
  } : { rows: [row] });
  return { controls, given, question, hides: (field) => given.on && field.is_summary };
}
