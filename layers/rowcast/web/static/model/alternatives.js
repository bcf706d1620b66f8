// Training again in one step, from the result: on another column, or on another reading of the table.

import { post } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { go, link } from "../lib/place.js";
import { quoted } from "../lib/words.js";
import { asOptions, Card, Field, Problem } from "../parts/basics.js";

export async function retrain(version, changes) {
  const job = await post(["jobs", version.job, "retrain"], changes);
  go(link(["jobs", job.id]));
}

/** Something that the model assumes and the table cannot settle, with the score if it is not so. */
export function Alternative({ version, alternative }) {
  const action = useAction();
  return html`<div class="notice">
    <p>${alternative.summary}</p>
    <button class="small" aria-disabled=${action.busy} onClick=${() => action.run(() => retrain(version, alternative.settings))}>
      ${alternative.action}
    </button>
    <${Problem} error=${action.error} />
  </div>`;
}

/** A model that learned nothing has often been asked to predict the wrong column. */
export function OtherTarget({ version }) {
  const { settings, report } = version;
  const [target, setTarget] = useState("");
  const action = useAction();
  const others = [...report.columns, ...report.excluded_columns].map(({ name }) => name).sort(new Intl.Collator().compare);
  const submit = (event) => {
    event.preventDefault();
    action.run(() => retrain(version, { target, sheet: report.sheet }));
  };
  return html`<${Card} title="Is ${quoted(report.target)} the column that you want to predict?"
    about=${settings.target === null && "Rowcast took it only because it is the last in your table."}>
    <form class="stack close" onSubmit=${submit}>
      <div class="fields roomy">
        <${Field} label="Predict this column instead" required options=${[["", "Choose a column"], ...asOptions(others)]}
          value=${target} onValue=${setTarget} />
      </div>
      <div><button aria-disabled=${action.busy}>Train on that column</button></div>
      <${Problem} error=${action.error} />
    </form>
  <//>`;
}

/** Numbers can be amounts or codes, and only their owner can be sure which. */
export function OtherTask({ version }) {
  const { settings, report } = version;
  const action = useAction();
  const isAmount = report.task === "amount";
  if (!isAmount && (report.classes.length <= 2 || report.classes.some((label) => Number.isNaN(Number(label))))) return null;
  const types = { ...settings.types, [report.target]: isAmount ? "category" : "number" };
  const onlyForClasses = { method: "auto", model: null, positive: null, cutoff: null, cost: null, gain: null, success_rate: null, review_below: null };
  return html`<div class="notice info">
    <p>${quoted(report.target)} was taken for ${isAmount ? "an amount" : "classes, so each answer is one of its numbers"}.</p>
    <button class="small" aria-disabled=${action.busy} onClick=${() => action.run(() => retrain(version, { types, ...onlyForClasses }))}>
      ${isAmount ? "Its numbers are codes: train on classes" : "It is an amount: train on that"}
    </button>
    <${Problem} error=${action.error} />
  </div>`;
}
