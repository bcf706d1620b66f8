// Which model an upload becomes a version of.

import { get } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/loading.js";
import { Field } from "../parts/basics.js";

const MOST_LISTED = 200;
const [BY_FILE, NEW] = ["", " new"]; // No model's name has a space.
export const BY_FILE_NAME = { model: BY_FILE, name: "", append: false };

/** The job's options for what `Naming` holds. */
export function namingOptions({ model, name, append }) {
  if (model === NEW) return { name: name.trim().replace(/[^\p{L}\p{M}\p{N}_]+/gu, "-").replace(/^-|-$/g, "") || null, new: true };
  return model === BY_FILE ? {} : { name: model, append };
}

export function Naming({ value, onValue }) {
  const { value: found } = useLoaded(() => get(["models"], { limit: MOST_LISTED }), []);
  const names = found?.models.map(({ name }) => name) ?? [];
  const set = (changes) => onValue({ ...value, ...changes });
  return html`<div class="fields">
    <${Field} label="Which model" value=${value.model} onValue=${(model) => set({ model })}
      hint=${value.model !== NEW && names.length > 0 && "One that exists gets a new version."}
      options=${[[BY_FILE, "Named as the file"], [NEW, "A new one"],
        ...names.map((name) => [name, name])]} />
    ${value.model === NEW && html`<${Field} label="Its name" value=${value.name} maxlength="60" onValue=${(name) => set({ name })} />`}
    ${names.includes(value.model) && html`<${Field} label="The earlier rows" value=${String(value.append)}
      onValue=${(append) => set({ append: append === "true" })}
      options=${[["false", "Replace"], ["true", "Keep, and add"]]} />`}
  </div>`;
}
