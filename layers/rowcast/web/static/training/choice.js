// "Let me choose": the suggested models, each with its expected accuracy and time.

import { post } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { duration, FAMILIES, familyName, percent, quoted } from "../lib/words.js";
import { Card, Problem, Tick } from "../parts/basics.js";
import { Cancel } from "../parts/progress.js";

const PICKED = ["method", "model"];
const pickOf = ({ method, model }) => model ?? method;

/** The pick is the draft's method and model. Any other change to it makes the suggestions out of date. */
export function Choice({ job, draft, onChange }) {
  const { auto, suggestions, target } = job.suggestions;
  const picked = pickOf(draft.settings);
  const outdated = draft.changed.some((name) => !PICKED.includes(name));
  const [separate, setSeparate] = useState(false);
  const [keep, setKeep] = useState(false);
  const action = useAction();
  const pick = (one) => {
    draft.set("method", one.method);
    if (one.method === "classic") draft.set("model", one.model === one.method ? null : one.model);
  };
  const submit = (event) => {
    event.preventDefault();
    action.run(async () => {
      await post(["jobs", job.id, "choice"], { model: picked, machine: separate ? "separate" : "auto", keep });
      draft.discard();
      onChange();
    });
  };
  // A method that the settings ask for is offered too, though it has no estimate.
  const asked = ["classic", "deep"].filter((method) => [picked, pickOf(job.settings)].includes(method));
  const offered = [auto, ...suggestions, ...asked.map((method) => ({ model: method, method }))];
  const tried = auto.expected_accuracy !== null;
  // A model that failed on the first rows alone may yet manage with them all.
  const isUnusable = (one) => tried && one.expected_accuracy === null && draft.preview.exact;
  const deadline = job.choose_by && new Date(1000 * job.choose_by).toLocaleTimeString([], { timeStyle: "short" });
  const about = `These are estimates for predicting ${quoted(target)}. ` +
    (deadline ? `If you have not chosen by ${deadline}, training goes ahead.` : "");
  return html`<${Card} title="Choose a model" about=${about}><form class="stack" onSubmit=${submit}>
    <fieldset class="options">
      <legend class="unseen">Model</legend>
      ${offered.map((one) => html`<${Option} suggestion=${one} unusable=${isUnusable(one)}
        checked=${one.model === picked} onPick=${() => pick(one)} />`)}
    </fieldset>
    ${picked !== "auto" && html`<${Tick} label="Use it for later files of this name too" checked=${keep} onValue=${setKeep}
      hint="Otherwise they get the automatic blend." />`}
    ${draft.service.separate_machine && html`<${Tick} label="Train on a separate machine" checked=${separate}
      onValue=${setSeparate}
      hint="A machine of its own is started for this table, and stopped after. That takes a few minutes more." />`}
    <${Problem} error=${action.error} />
    <div class="row">
      <button class="primary" disabled=${outdated} aria-disabled=${outdated || action.busy}>Train this model</button>
      <${Cancel} job=${job} onChange=${onChange} />
      ${outdated && html`<span class="hint">
        You have changed the settings below. Press Train again there and then choose, or undo the changes.
      </span>`}
    </div>
  </form><//>`;
}

function Option({ suggestion, unusable, checked, onPick }) {
  const { model, expected_accuracy: accuracy, expected_seconds: seconds } = suggestion;
  return html`<label class="option">
    <input type="radio" name="model" checked=${checked} disabled=${unusable} onChange=${onPick} />
    <span>
      <strong>${familyName(model)}</strong>${" "}
      ${model === "auto" && html`<span class="badge good">Recommended</span>`}
      <span class="hint">${FAMILIES[model]?.description}</span>
    </span>
    ${unusable
      ? html`<span class="hint unusable">Cannot learn from this table. A classic model uses only rows with no blank cell.</span>`
      : html`
        ${accuracy == null
          ? html`<span class="hint">No estimate for this table</span>`
          : html`<span><strong>${percent(accuracy)}</strong> <span class="hint">right, roughly</span></span>`}
        ${seconds != null && html`<span><strong>${duration(seconds)}</strong> <span class="hint">to train</span></span>`}
      `}
  </label>`;
}
