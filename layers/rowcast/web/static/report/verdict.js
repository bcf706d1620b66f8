// The one sentence that a result leads with, and its picture.

import { html } from "../lib/html.js";
import { counted, in100, quoted } from "../lib/words.js";
import { Hundred } from "../parts/charts.js";

export function Verdict({ report, flags }) {
  const { better_than_guessing: useful, latest_period: latest, ranking } = report;
  // The picture shows the same figures as the sentence, which training chose in this order.
  const scores = useful && latest?.clearly_worse ? latest : report.metrics;
  const found = (scores === latest ? latest : ranking)?.top_tenth_recall;
  const ranked = useful && ranking?.rare && ranking.better_than_chance && found != null;
  const [low, high] = scores.accuracy_interval.map((share) => Math.round(100 * share));
  let meaning = `On new rows like these, expect between ${low} and ${high} right in 100.`;
  if (flags) meaning += " That is for the likeliest answer; the flags follow the rule below.";
  if (ranked) meaning = `${quoted(ranking.positive)} is rare, so use the model to decide which rows to look at first.`;
  if (!useful) {
    meaning = `The other columns say too little about ${quoted(report.target)}, so do not rely on these answers. ` +
      "If it is the right column to predict, add columns that bear on it, or more rows, and train again.";
  }
  if (scores === latest) meaning += " The picture is of the latest rows; the figures further down mix all periods.";
  return html`<section class="card verdict ${useful ? "" : "useless"}" aria-label="Result">
    <div class="stack close">
      <h2>${report.headline}</h2>
      <p class="muted">
        ${meaning} Learned from ${counted(report.rows, "row")}, and tested only on rows it had not seen.
      </p>
    </div>
    <${Hundred} parts=${ranked ? casesFound(found) : timesRight(scores, useful)} />
  </section>`;
}

function timesRight(scores, useful) {
  const right = in100(scores.accuracy);
  const lucky = useful ? Math.min(right, in100(scores.baseline_accuracy)) : right;
  return [
    { tone: "lucky", size: lucky, label: `${lucky} ${useful ? "by guessing" : "right"}` },
    { tone: "right", size: right - lucky, label: `${right - lucky} by learning` },
    { tone: "wrong", size: 100 - right, label: `${100 - right} wrong` },
  ];
}

function casesFound(share) {
  const found = in100(share);
  return [
    { tone: "right", size: found, label: `In the likeliest tenth: ${counted(found, "case")} in 100` },
    { tone: "rest", size: 100 - found, label: `Elsewhere: ${100 - found}` },
  ];
}
