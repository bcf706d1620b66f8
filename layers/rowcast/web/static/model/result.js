// How good the model is, and the form that asks it.

import { html } from "../lib/html.js";
import { Pending, Warnings } from "../parts/basics.js";
import { Importance, LeftOut } from "../report/columns.js";
import { Ensemble, Outcomes, Technical } from "../report/details.js";
import { Joins } from "../report/joins.js";
import { Mistakes } from "../report/mistakes.js";
import { Section } from "../report/sections.js";
import { Verdict } from "../report/verdict.js";
import { Alternative, OtherTarget, OtherTask } from "./alternatives.js";
import { AmountResult } from "./amount-result.js";
import { TryIt } from "./form.js";
import { HandingOver } from "./handing-over.js";
import { MoreTime } from "./more-time.js";
import { OtherSheets } from "./other-sheets.js";
import { Flagging, Reviewing, useRule } from "./rule.js";

export function ResultTab(shared) {
  return html`<${shared.form.unit ? AmountResult : ClassResult} ...${shared} />`;
}

function ClassResult({ name, version, form, to }) {
  const { report } = version;
  const useful = report.better_than_guessing; // Otherwise, what it leans on and is sure of is noise.
  const loaded = useRule(name, version);
  const inUse = loaded.value;
  if (!inUse) return html`<${Pending} ...${loaded} />`;
  const { sections } = inUse;
  const ruling = { name, version, inUse, reload: loaded.reload };
  const byClass = !sections.flags || report.classes.length > 2; // Otherwise the flags' table says it all, by the rule.
  const retrain = html`<a href=${to(["data"])}>Change the settings and train again</a>`;
  return html`
    <${Verdict} report=${report} flags=${Boolean(sections.flags)} />
    <${OtherSheets} version=${version} />
    ${!useful && html`<${OtherTarget} version=${version} />`}
    ${report.alternatives.map((one) => html`<${Alternative} version=${version} alternative=${one} />`)}
    <${OtherTask} version=${version} />
    <${Warnings} title="Before you rely on it" warnings=${report.warnings}>${retrain}<//>
    <${Warnings} title="Worth a try" kind="info" warnings=${report.advice}>${retrain}<//>
    <${TryIt} form=${form} jobId=${version.job} rule=${inUse.rule} onAnswer=${loaded.reload} />
    <${Flagging} ...${ruling} />
    ${sections.audits.map((section) => html`<${Section} section=${section} />`)}
    <div class="pair">
      ${(useful || sections.flags) && html`<div class="stack filled">
        ${useful && html`<${Importance} report=${report} />`}
        <${Section} section=${sections.flags} />
      </div>`}
      ${byClass && html`<${Mistakes} report=${report} />`}
      <${Reviewing} ...${ruling} />
      ${byClass && html`<${Outcomes} report=${report} />`}
    </div>
    <${Joins} report=${report}><a href=${to(["data"])}>Change a join</a> under More settings.<//>
    <${Section} section=${sections.effects} />
    <${MoreTime} version=${version} />
    <${HandingOver} name=${name} version=${version} />
    <${LeftOut} report=${report} />
    ${report.ensemble && html`<${Ensemble} report=${report} />`}
    <${Technical} report=${report} jobId=${version.job} />
  `;
}
