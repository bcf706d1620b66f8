// How a version fared against the one that was in use when it was trained.

import { html } from "../lib/html.js";
import { inUnit, percent, whole } from "../lib/words.js";
import { Figures, Warnings } from "../parts/basics.js";

const precise = (amount, { unit }, { mae }) => inUnit(unit, amount, mae / 10);
const FIGURES = [
  ["Log loss (lower is better)", "log_loss", (value) => value.toFixed(3), "log_loss_gain"],
  ["Profit", "profit", whole, "profit_gain"],
  ["Right", "accuracy", (value) => percent(value, 1)],
  ["AUC", "auc", (value) => value.toFixed(3)],
  ["Mean error", "mae", precise, "mae_gain"],
  ["Root mean squared error", "rmse", precise],
];

export function Contest({ version: { number, rival, contest, report } }) {
  const rows = FIGURES.filter(([, figure]) => contest.old?.[figure] != null && contest.new?.[figure] != null)
    .map(([name, figure, writer, gain]) => {
      const write = (value) => writer(value, report, contest.new);
      return [name, write(contest.old[figure]), write(contest.new[figure]), gain ? contest[gain].interval.map(write).join(" to ") : ""];
    });
  const objections = contest.objections.map(({ reason }) => reason).filter((reason) => reason !== contest.summary);
  return html`
    <${Warnings} title="Whatever its score, version ${number} needs a look" warnings=${objections} />
    <p><strong>Version ${number}.</strong> ${contest.summary}</p>
    ${rows.length > 0 && html`<${Figures} label="Both on the same rows" rows=${rows}
      headings=${["On the same rows", `Version ${rival}`, `Version ${number}`, "Likely gain"]} />`}
  `;
}
