// A model's score from month to month, beside what its report promised.

import { html } from "../lib/html.js";
import { inUnit, monthName } from "../lib/words.js";

const MONTHS_DRAWN = 12;
const [RIGHT, TOP, BOTTOM] = [350, 28, 176];
const LETTER = 7;

/** The ranking's quality is the one figure that holds while outcomes are still coming in. */
function ranking(periods) {
  const points = periods.filter(({ score }) => score.auc != null)
    .map((period) => ({ ...period, value: period.score.auc, promised: period.score.promised_auc ?? 0.5 }));
  const least = Math.min(0.5, ...points.map(({ value }) => Math.floor(4 * value) / 4));
  const write = (auc) => auc.toFixed(2);
  return { name: "AUC", title: "How well it ranks (AUC)", points, least, ticks: [0.5, 0.75, 1], guessing: 0.5, write };
}

function error(periods, unit) {
  const points = periods.filter((period) => period.unit?.before === unit.before && period.unit.after === unit.after)
    .filter(({ score }) => score.status !== "incomplete")
    .map((period) => ({ ...period, value: period.score.mae, promised: period.score.promised_mae }));
  const half = Math.max(Number.MIN_VALUE, ...points.flatMap(({ value, promised }) => [value, promised])) / 2;
  const digit = 10 ** Math.floor(Math.log10(half));
  const step = Math.ceil(half / digit) * digit;
  const write = (amount) => inUnit(unit, amount);
  return { name: "Mean error", title: "How far off, on average", points, least: 0, ticks: [0, step, 2 * step], write };
}

export function Trend({ periods, unit }) {
  const judged = periods.filter(({ score }) => score && score.status !== "too_few").slice(0, MONTHS_DRAWN).reverse();
  const { name, title, points, least, ticks, guessing, write } = unit ? error(judged, unit) : ranking(judged);
  if (points.length < 2) return null;
  const left = 16 + LETTER * Math.max(...ticks.map((tick) => write(tick).length));
  const x = (index) => left + ((RIGHT - left) * (index + 0.5)) / points.length;
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (value - least)) / (ticks.at(-1) - least);
  const line = (figure) => points.map((point, index) => `${x(index)},${y(point[figure])}`).join(" ");
  const said = points.map(({ month, value }) => `${monthName(month)}: ${write(value)}`).join("; ");
  const labelled = Math.ceil(points.length / Math.floor((RIGHT - left) / (10 * LETTER)));
  return html`<svg class="curve" viewBox="0 0 370 216" role="img" aria-label="${name} by month. ${said}.">
    <text x="4" y="12">${title}. Dashed: as promised.</text>
    ${ticks.map((tick) => html`
      <line class="grid" x1=${left} x2=${RIGHT} y1=${y(tick)} y2=${y(tick)} />
      <text x=${left - 8} y=${y(tick) + 4} text-anchor="end">${write(tick)}</text>
    `)}
    ${guessing && html`<text x=${left + 4} y=${y(guessing) - 5}>guessing</text>`}
    <polyline class="chance" fill="none" points=${line("promised")} />
    <polyline class="line" points=${line("value")} />
    ${points.map(({ month, version, value }, index) => html`
      <circle cx=${x(index)} cy=${y(value)} r="5" />
      ${index % labelled === 0 && html`<text x=${x(index)} y="195" text-anchor="middle">${monthName(month, "short")}</text>
        <text x=${x(index)} y="210" text-anchor="middle">version ${version}</text>`}
    `)}
  </svg>`;
}
