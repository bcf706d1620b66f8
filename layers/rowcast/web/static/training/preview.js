// The first rows, with what each column was taken for. The column to predict comes first, so that it is always in view.

import { html } from "../lib/html.js";
import { KINDS } from "../lib/words.js";
import { Options, Scroll } from "../parts/basics.js";
import { columnsLeftOut } from "../report/columns.js";

const LEFT_OUT = "left out";
const USES = [...Object.entries(KINDS), [LEFT_OUT, "Left out"]];

export function Preview({ preview, target, settings, change }) {
  const columns = preview.columns
    .map((column, position) => ({ ...column, position, use: usage(column, settings) }))
    .sort((a, b) => (b.name === target) - (a.name === target));
  const setUse = (name, use) => change({
    exclude: [...settings.exclude.filter((one) => one !== name), ...(use === LEFT_OUT ? [name] : [])],
    types: use === LEFT_OUT ? settings.types : { ...settings.types, [name]: use },
  });
  const look = ({ name, use }) => (name === target ? "target" : use === LEFT_OUT ? "left-out" : "");
  const reasons = columnsLeftOut(columns.filter((column) => look(column) === "left-out" && column.reason));
  return html`<div class="stack close">
    <${Scroll} kind="preview" label="The first rows"><table>
      <thead>
        <tr>
          ${columns.map((column) => html`<th scope="col" class=${look(column)} title=${column.name}>${column.name}</th>`)}
        </tr>
        <tr>${columns.map((column) => html`<td class=${look(column)} key=${column.name}>
          ${column.name === target ? "To predict" : html`<select aria-label="Use ${column.name} as" value=${column.use}
            onInput=${(event) => event.target.value && setUse(column.name, event.target.value)}>
            <${Options} options=${column.use ? USES : [["", "Unclear"], ...USES]} />
          </select>`}
        </td>`)}</tr>
      </thead>
      <tbody>${preview.first_rows.map((row) => html`<tr>
        ${columns.map((column) => html`<td class=${look(column)}>${row[column.position]}</td>`)}
      </tr>`)}</tbody>
    </table><//>
    ${reasons.map((reason) => html`<p class="hint"><strong>Left out.</strong> ${reason}</p>`)}
  </div>`;
}

/** What the user said of a column, or else what Rowcast made of it. */
function usage({ name, kind, role }, { exclude, types }) {
  if (exclude.includes(name)) return LEFT_OUT;
  if (Object.hasOwn(types, name)) return types[name];
  return role === "excluded" ? LEFT_OUT : kind ?? "";
}
