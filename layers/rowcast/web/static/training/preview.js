// The first rows, with what each column is taken for. The column to predict comes first, so that it is always in view.

import { html, useState } from "../lib/html.js";
import { counted, KINDS, whole } from "../lib/words.js";
import { Field, Options, Scroll } from "../parts/basics.js";
import { columnsLeftOut } from "../report/columns.js";
import { AUTOMATIC, LEFT_OUT } from "./resolve.js";

const COLUMNS_AT_ONCE = 50;
const USES = [...Object.entries(KINDS), [LEFT_OUT, "Left out"]];

/** A column's possible uses, as options. One that the user cannot ask for is there only to go back to. */
export function usesOf({ initial }, { preview, target }) {
  const automatic = target?.name === preview.target ? "Left out by Rowcast" : "Rowcast decides";
  const own = { "": "Unclear", [AUTOMATIC]: automatic }[initial];
  return own ? [[initial, own], ...USES] : USES;
}

export function Preview({ draft }) {
  const { preview, target } = draft;
  const [search, setSearch] = useState("");
  const [page, setPage] = useState(0);
  const inputs = draft.columns.filter(({ name }) => name !== target?.name);
  const many = inputs.length > COLUMNS_AT_ONCE;
  const found = inputs.filter(({ name }) => !many || name.toLowerCase().includes(search.trim().toLowerCase()));
  const first = page * COLUMNS_AT_ONCE < found.length ? page * COLUMNS_AT_ONCE : 0;
  const columns = [...(target ? [target] : []), ...found.slice(first, first + COLUMNS_AT_ONCE)];
  const look = (column) => (column === target ? "target" : [LEFT_OUT, AUTOMATIC].includes(column.use) ? "left-out" : "");
  const reasons = target?.name === preview.target ? columnsLeftOut(inputs.filter(({ use }) => use === AUTOMATIC)) : [];
  return html`<div class="stack close">
    ${many && html`<${Finder} search=${search} onSearch=${setSearch} first=${first} count=${found.length} onPage=${setPage} />`}
    <${Scroll} kind="preview" label="The first rows"><table>
      <thead>
        <tr>${columns.map((column) => html`<th scope="col" class=${look(column)}><div>${column.name}</div></th>`)}</tr>
        <tr>${columns.map((column) => html`<td class=${look(column)} key=${column.name}>
          ${column === target ? "To predict" : html`<select aria-label="Use ${column.name} as" value=${column.use}
            onInput=${(event) => draft.setUse(column.name, event.target.value)}>
            <${Options} options=${usesOf(column, draft)} />
          </select>`}
        </td>`)}</tr>
      </thead>
      <tbody>${preview.first_rows.map((row) => html`<tr>
        ${columns.map((column) => html`<td class=${look(column)}><div>${row[column.position]}</div></td>`)}
      </tr>`)}</tbody>
    </table><//>
    ${reasons.map((reason) => html`<p class="hint"><strong>Left out by Rowcast.</strong> ${reason}</p>`)}
  </div>`;
}

/** The way to any column of a wide table. `first` and `count` are among those that the search found. */
function Finder({ search, onSearch, first, count, onPage }) {
  const page = first / COLUMNS_AT_ONCE;
  const last = Math.min(count, first + COLUMNS_AT_ONCE);
  const turn = (label, to, possible) => html`<button type="button" class="small" aria-disabled=${!possible}
    onClick=${() => possible && onPage(to)}>${label}</button>`;
  const find = (text) => {
    onSearch(text);
    onPage(0);
  };
  return html`
    <div class="fields roomy"><${Field} type="search" label="Find a column" value=${search} onValue=${find}
      onKeyDown=${(event) => event.key === "Enter" && event.preventDefault()} /></div>
    <div class="row">
      ${turn("Earlier columns", page - 1, page > 0)}${turn("Later columns", page + 1, last < count)}
      <span class="hint" aria-live="polite">
        ${count ? `${whole(first + 1)} to ${whole(last)} of ${counted(count, "column")}` : "No column has such a name."}
      </span>
    </div>
  `;
}
