// The report for someone who wants the figures: the scores by outcome, and the members of the model.

import { html } from "../lib/html.js";
import { link } from "../lib/place.js";
import { counted, duration, familyName, inUnit, percent, quoted, whole } from "../lib/words.js";
import { Card, Figures } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";

const RULES = {
  vote: "The networks answer by a weighted vote.",
  cascade: "The networks answer in a cascade: each passes on the rows that it is unsure of.",
};

export function Outcomes({ report: { by_class: scores, confusion } }) {
  const rows = scores.map(({ label, rows, recall, precision }, column) => (
    [label, whole(rows), percent(recall), confusion.some((counts) => counts[column]) ? percent(precision) : "never said"]
  ));
  return html`<${Card} title="Outcome by outcome"
    about="How many of each it finds, and how often it is right when it says so.">
    <${Figures} label="Scores by outcome" headings=${["Outcome", "Rows", "Found", "Right when said"]} rows=${rows} />
  <//>`;
}

/** The scores as [name, figure] pairs, which the comparison of versions also shows. */
export function scoreList({ metrics, unit }) {
  if (unit) {
    return [
      ["Mean error", inUnit(unit, metrics.mae)],
      ["Mean error of guessing", inUnit(unit, metrics.baseline_mae)],
      ["Root mean squared error", inUnit(unit, metrics.rmse)],
      ["Share of the variance explained (R²)", metrics.r2.toFixed(3)],
    ];
  }
  const [low, high] = metrics.accuracy_interval;
  return [
    ["Accuracy", percent(metrics.accuracy, 1)],
    ["Its 95% interval", `${percent(low, 1)} to ${percent(high, 1)}`],
    ["Accuracy of guessing", percent(metrics.baseline_accuracy, 1)],
    ["Log loss (lower is better)", metrics.log_loss.toFixed(3)],
    ["Log loss of guessing", metrics.baseline_log_loss.toFixed(3)],
    ["AUC (0.5 is chance)", metrics.auc?.toFixed(3) ?? "none"],
    ["Mean precision", percent(metrics.precision, 1)],
    ["Mean recall", percent(metrics.recall, 1)],
    ["Mean F1", metrics.f1.toFixed(3)],
  ];
}

export function Ensemble({ report: { ensemble, members, metrics } }) {
  const bars = [
    { name: "Together", share: metrics.accuracy, figure: percent(metrics.accuracy, 1) },
    ...members.map(({ family, accuracy, weight }) => ({
      name: familyName(family) + (weight ? "" : " (not used)"),
      share: accuracy,
      figure: percent(accuracy, 1),
      tone: weight ? "lucky" : "rest",
    })),
  ];
  return html`<${Card} title="How often each network is right"
    about="Each row was read as ${ensemble.structure}. ${RULES[ensemble.rule]}">
    <${Bars} bars=${bars} />
  <//>`;
}

function latestPeriod({ column, start, rows, accuracy }) {
  const earlier = column && start ? `rows whose ${quoted(column)} is before ${start}` : "earlier rows";
  return `Trained only on the ${earlier}, it is right on ${percent(accuracy, 1)} of the latest ${counted(rows, "row")}. `;
}

export function Technical({ report, jobId }) {
  const { latest_period: latest, resources } = report;
  const total = report.members.reduce((sum, { weight }) => sum + weight, 0) || 1;
  const members = report.members.toSorted((a, b) => b.weight - a.weight).map((one) => [
    html`${familyName(one.family)} <div class="hint">${one.name}</div>`,
    percent(one.accuracy, 1),
    one.log_loss.toFixed(3),
    percent(one.weight / total),
  ]);
  return html`<details class="card">
    <summary>The technical figures, and the models inside</summary>
    <div class="stack">
      <p class="muted">
        ${`${report.validation} Training took ${duration(resources.seconds)} and ${whole(resources.peak_memory_mb)} MB. `}
        ${latest && latestPeriod(latest)}
        <a href=${link(["history"], { job: jobId })}>See what similar tables taught it.</a>
      </p>
      <div class="pair apart">
        <${Figures} label="Scores" headings=${["Score", "Whole model"]} rows=${scoreList(report)} />
        <${Figures} label="Members" headings=${["Member", "Accuracy", "Log loss", "Weight"]} rows=${members} />
      </div>
    </div>
  </details>`;
}
