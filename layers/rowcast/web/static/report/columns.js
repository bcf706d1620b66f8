// What the model leans on, and what training left out.

import { html } from "../lib/html.js";
import { counted, listed, percent, plural } from "../lib/words.js";
import { Card } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";

const COLUMNS_SHOWN = 8;
const FEATURES_NAMED = 10;

export function Importance({ report: { columns, constructed_features: constructed } }) {
  const bars = columns.map(({ name, importance }) => ({ name, share: importance, figure: percent(importance) }));
  return html`<${Card} title="The columns that matter" about="Each one's share in the answers: a link, not a cause.">
    <${Bars} bars=${bars} full=${columns[0]?.importance} most=${COLUMNS_SHOWN} />
    ${constructed.length > 0 && html`<p class="small">
      ${`The model also works out ${listed(constructed.map(({ name }) => name), FEATURES_NAMED)} from your columns. `}
      That counts towards the shares of the columns above.
    </p>`}
  <//>`;
}

export function rowsLeftOut({ count, lines, reason }) {
  const where = lines.length ? ` (${plural(count, "line")} ${lines.join(", ")}${count > lines.length ? ", …" : ""})` : "";
  return `${counted(count, "row")}${where}: ${reason}.`;
}

/** A sentence for each reason. */
export function columnsLeftOut(columns) {
  return [...Map.groupBy(columns, ({ reason }) => reason)].map(([reason, group]) => (
    `${plural(group.length, "Column")} ${listed(group.map(({ name }) => name), 50)}: ${reason}.`
  ));
}

export function LeftOut({ report }) {
  const points = [...columnsLeftOut(report.excluded_columns), ...report.left_out_rows.map(rowsLeftOut)];
  if (!points.length) return null;
  const { selection } = report;
  const about = selection && `The search for columns that help kept ${selection.kept} of ${selection.considered}.`;
  return html`<${Card} title="Left out of training" about=${about}>
    <ul class="points">${points.map((point) => html`<li>${point}</li>`)}</ul>
  <//>`;
}
