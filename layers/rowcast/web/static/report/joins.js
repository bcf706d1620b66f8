// How the related tables hang together, drawn as a tree with the main table at its root.

import { html } from "../lib/html.js";
import { percent, quoted } from "../lib/words.js";
import { Card } from "../parts/basics.js";

export function Joins({ report: { joins, as_of: asOf }, children }) {
  if (!joins?.length) return null;
  const about = asOf ? `Only rows from before each case's ${quoted(asOf)} were used, so none gives the answer away.`
    : "Each was joined by the columns shown.";
  return html`<${Card} title="Related tables" about=${about}>
    <div class="joins"><strong class="table-name">Your table</strong><${Branches} joins=${joins} parent="main" /></div>
    <p>${children}</p>
  <//>`;
}

/** A join comes after its parent's, so only later ones are looked among. */
function Branches({ joins, parent }) {
  const branches = joins.map((join, i) => join.parent === parent && html`<li>
    <span class="hint">${join.key ? `${join.parent_key} = ${join.key}` : "for every row"}</span>
    <strong class="table-name">${join.table}</strong>
    <span class="hint">
      ${join.role === "lookup" ? "looked up" : "summarised"}${join.time && `, dated by ${join.time}`}${"; "}
      ${percent(join.match_rate)} matched
    </span>
    ${joins.findIndex(({ table }) => table === join.table) === i && html`
      <${Branches} joins=${joins.slice(i + 1)} parent=${join.table} />`}
  </li>`).filter(Boolean);
  return branches.length > 0 && html`<ul>${branches}</ul>`;
}
