// How good the model is, and the form that asks it.

import { put } from "../lib/api.js";
import { html } from "../lib/html.js";
import { Warnings } from "../parts/basics.js";
import { Importance, LeftOut } from "../report/columns.js";
import { Ensemble, Outcomes, Technical } from "../report/details.js";
import { Mistakes } from "../report/mistakes.js";
import { Automation, Cutoff } from "../report/thresholds.js";
import { Verdict } from "../report/verdict.js";
import { Alternative, OtherTarget } from "./alternatives.js";
import { TryIt } from "./form.js";

export function ResultTab({ name, version, form, to, reload }) {
  const { report } = version;
  const useful = report.better_than_guessing; // Otherwise, what it leans on and is sure of is noise.
  const ranks = useful && report.ranking?.better_than_chance;
  const save = (cutoff) => put(["models", name, "cutoff"], { cutoff, version: version.number }).then(reload);
  const retrain = html`<a href=${to(["data"])}>Change the settings and train again</a>`;
  return html`
    <${Verdict} report=${report} />
    ${!useful && html`<${OtherTarget} version=${version} />`}
    ${report.alternatives.map((one) => html`<${Alternative} version=${version} alternative=${one} />`)}
    ${ranks && html`<${Cutoff} version=${version} save=${save} />`}
    <${Warnings} title="Before you rely on it" warnings=${report.warnings}>${retrain}<//>
    <${Warnings} title="Worth a try" kind="info" warnings=${report.advice}>${retrain}<//>
    <${TryIt} form=${form} jobId=${version.job} />
    <div class="pair">
      ${useful && html`<${Importance} report=${report} />`}
      <${Mistakes} report=${report} />
      ${useful && html`<${Automation} points=${report.automation} />`}
      <${Outcomes} report=${report} />
    </div>
    <${LeftOut} report=${report} />
    ${report.ensemble && html`<${Ensemble} report=${report} />`}
    <${Technical} report=${report} jobId=${version.job} />
  `;
}
