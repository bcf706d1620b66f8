// "Let me choose": the suggested models, each with its expected accuracy and time.

import { get, post } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { duration, FAMILIES, familyName, percent, quoted } from "../lib/words.js";
import { Card, Problem, Tick } from "../parts/basics.js";
import { Cancel } from "../parts/progress.js";

/** The suggestions are `outdated` once the user has changed the settings that they were made for. */
export function Choice({ job, outdated, onChange }) {
  const { auto, suggestions, target } = job.suggestions;
  const [model, setModel] = useState(auto.model);
  const [separate, setSeparate] = useState(false);
  const service = useLoaded(() => get(["service"]), []);
  const action = useAction();
  const submit = (event) => {
    event.preventDefault();
    action.run(() => post(["jobs", job.id, "choice"], { model, machine: separate ? "separate" : "auto" }).then(onChange));
  };
  const deadline = job.choose_by && new Date(1000 * job.choose_by).toLocaleTimeString([], { timeStyle: "short" });
  const about = `These are estimates for predicting ${quoted(target)}. ` +
    (deadline ? `If you have not chosen by ${deadline}, training goes ahead.` : "");
  return html`<${Card} title="Choose a model" about=${about}><form class="stack" onSubmit=${submit}>
    <fieldset class="options">
      <legend class="unseen">Model</legend>
      ${[auto, ...suggestions].map((one) => html`<label class="option">
        <input type="radio" name="model" checked=${one.model === model} onChange=${() => setModel(one.model)} />
        <span>
          <strong>${familyName(one.model)}</strong>${" "}
          ${one === auto && html`<span class="badge good">Recommended</span>`}
          <span class="hint">${FAMILIES[one.model]?.[1]}</span>
        </span>
        <${Accuracy} suggestion=${one} />
        <span><strong>${duration(one.expected_seconds)}</strong> <span class="hint">to train</span></span>
      </label>`)}
    </fieldset>
    ${service.value?.separate_machine && html`<${Tick} label="Train on a separate machine" checked=${separate}
      onValue=${setSeparate}
      hint="A machine of its own is started for this table, and stopped after. That takes a few minutes more." />`}
    <${Problem} error=${action.error} />
    <div class="row">
      <button class="primary" disabled=${outdated} aria-disabled=${action.busy}>Train this model</button>
      <${Cancel} job=${job} onChange=${onChange} />
      ${outdated && html`<span class="hint">
        You have changed the settings below. Press Train again there, and then choose.
      </span>`}
    </div>
  </form><//>`;
}

function Accuracy({ suggestion: { expected_accuracy: expected, similar_table_accuracy: similar } }) {
  const accuracy = expected ?? similar;
  if (accuracy == null) return html`<span class="hint">No estimate</span>`;
  return html`<span>
    <strong>${percent(accuracy)}</strong> <span class="hint">
      ${expected == null ? "right on a similar table" : "right, roughly"}
    </span>
  </span>`;
}
