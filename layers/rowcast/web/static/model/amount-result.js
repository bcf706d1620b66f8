// The result of a model of an amount.

import { html } from "../lib/html.js";
import { counted, inUnit, quoted } from "../lib/words.js";
import { Warnings } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";
import { Importance, LeftOut } from "../report/columns.js";
import { Joins } from "../report/joins.js";
import { Section } from "../report/sections.js";
import { Alternative, OtherTarget, OtherTask } from "./alternatives.js";
import { TryIt } from "./form.js";
import { HandingOver } from "./handing-over.js";
import { MoreTime } from "./more-time.js";
import { OtherSheets } from "./other-sheets.js";

export function AmountResult({ name, version, form, to }) {
  const { report, sections } = version;
  const useful = report.better_than_guessing;
  const [quality, ...others] = sections;
  const retrain = html`<a href=${to(["data"])}>Change the settings and train again</a>`;
  return html`
    <${Verdict} report=${report} />
    <${OtherSheets} version=${version} />
    ${!useful && html`<${OtherTarget} version=${version} />`}
    ${report.alternatives.map((one) => html`<${Alternative} version=${version} alternative=${one} />`)}
    <${Warnings} title="Before you rely on it" warnings=${report.warnings}>${retrain}<//>
    <${Warnings} title="Worth a try" kind="info" warnings=${report.advice}>${retrain}<//>
    <${TryIt} form=${form} jobId=${version.job} />
    <div class="pair">
      <${Section} section=${others[0]} />
      <${Section} section=${quality} />
    </div>
    ${useful && html`<${Importance} report=${report} />`}
    ${others.slice(1).map((section) => html`<${Section} section=${section} />`)}
    <${Joins} report=${report}><a href=${to(["data"])}>Change a join</a> under More settings.<//>
    <${LeftOut} report=${report} />
    <${OtherTask} version=${version} />
    <${MoreTime} version=${version} />
    <${HandingOver} name=${name} version=${version} />
  `;
}

function Verdict({ report }) {
  const { better_than_guessing: useful, latest_period: latest, unit } = report;
  const { mae, baseline_mae: guessing } = latest?.clearly_worse ? latest.metrics : report.metrics;
  const meaning = useful
    ? `Each answer comes with a range that holds nine cases in ten, usually about ${inUnit(unit, report.range_width)} wide.`
    : `The other columns say too little about ${quoted(report.target)}, so do not rely on these answers.`;
  const bars = [
    { name: "This model", share: mae, figure: inUnit(unit, mae) },
    { name: "Guessing", share: guessing, figure: inUnit(unit, guessing), tone: "rest" },
  ];
  return html`<section class="card verdict ${useful ? "" : "useless"}" aria-label="Result">
    <div class="stack close">
      <h2>${report.headline}</h2>
      <p class="muted">${meaning} Learned from ${counted(report.rows, "row")}, and tested only on rows it had not seen.</p>
    </div>
    <figure class="errors stack close">
      <figcaption class="hint">How far off, on average</figcaption>
      <${Bars} bars=${bars} full=${Math.max(mae, guessing)} />
    </figure>
  </section>`;
}
