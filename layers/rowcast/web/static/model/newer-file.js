// Giving a model next month's file, and saying what a version took over from the one before.

import { html, useState } from "../lib/html.js";
import { link } from "../lib/place.js";
import { SETTING_LABELS } from "../lib/sentences.js";
import { familyName, listed, quoted } from "../lib/words.js";
import { Card, Field } from "../parts/basics.js";
import { Drop } from "../parts/drop.js";

export function NewerFile({ name, current }) {
  const [use, setUse] = useState("add");
  const job = {
    path: ["jobs"],
    optionsFor: () => ({ name, append: use === "add" }),
    destinationOf: ({ id }) => link(["jobs", id]),
  };
  const about = `It makes a new version with the settings of version ${current.number}, which it replaces unless it does ` +
    "worse on the new rows or would break your callers.";
  return html`<${Card} title="Give it a newer file" about=${about}>
    <div class="fields"><${Field} label="The earlier rows" value=${use} onValue=${setUse}
      hint=${use === "add" && "A row that is in both counts once."}
      options=${[["add", "Keep, and add"], ["replace", "Replace"]]} /></div>
    <${Drop} prompt="Drop a newer file here" job=${job} />
  <//>`;
}

export function Inherited({ job: { inherited, inherited_from: number, settings, added_to: earlier } }) {
  const kept = inherited.map((name) => `${SETTING_LABELS[name] ?? name.replaceAll("_", " ")}: ${written(name, settings[name])}`);
  return (kept.length > 0 || earlier.length > 0) && html`<p class="notice info">
    ${earlier.length > 0 && `Its rows are added to those of ${listed(earlier, 4)}. `}
    ${kept.length > 0 && `Kept from version ${number}. ${kept.join(". ")}.`}
  </p>`;
}

function written(name, value) {
  if (name === "model" || name === "method") return familyName(value ?? "auto");
  if (Array.isArray(value)) return listed(value);
  if (value && typeof value === "object") return Object.entries(value).map(([column, kind]) => `${quoted(column)} as ${kind}`).join(", ");
  return typeof value === "string" ? quoted(value) : { true: "on", false: "off", null: "none" }[value] ?? value;
}
