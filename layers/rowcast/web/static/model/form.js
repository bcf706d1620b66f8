// The form that asks the model about one case.

import { post } from "../lib/api.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { useAction } from "../lib/loading.js";
import { counted } from "../lib/words.js";
import { Card, Folded, Problem, Warnings } from "../parts/basics.js";
import { Amount, Chances, Reasons, WhatIf } from "./answer.js";
import { Control, typicalValue } from "./controls.js";
import { useRelatedRows } from "./related-rows.js";
import { needsText } from "./text.js";

const FIRST_FIELDS = 6;
const MOST_WITHOUT_FOLDING = 9;

export function TryIt({ form, jobId, rule = {}, onAnswer }) {
  const { fields } = form;
  const typical = fields.map(typicalValue);
  const [values, setValues] = useKept(`form ${jobId}`, typical);
  const [answer, setAnswer] = useKept(`answer ${jobId}`, null);
  const related = useRelatedRows(form, jobId);
  const action = useAction();
  const panel = useRef(null);
  const earlier = useRef(answer).current;
  useLayoutEffect(() => void (answer !== earlier && panel.current.scrollIntoView({ block: "nearest" })), [answer]);

  const terms = JSON.stringify([rule, related.given]);
  const ask = (fixed) => {
    const row = Object.fromEntries(fields.flatMap((field, i) => (related.hides(field) ? [] : [[field.name, values[i]]])));
    action.run(async () => {
      const question = { ...related.question(row), reasons: true, readings: true, version: form.version };
      const whatIf = rule.positive != null && { what_if: true, fixed };
      const { predictions, warnings = [] } = await post(["models", form.model, "classify"], { ...question, ...whatIf });
      setAnswer({ prediction: predictions[0], row, values, fixed, warnings, terms });
      onAnswer?.();
    });
  };
  const submit = (event) => {
    event.preventDefault();
    ask(answer?.fixed ?? []);
  };
  const controls = fields.map((field, i) => !related.hides(field) && html`<${Control} field=${field} value=${values[i]}
    prediction=${answer?.values[i] === values[i] && answer.prediction} needed=${needsText(fields, values, i)}
    onValue=${(value) => setValues((last) => last.with(i, value))} />`).filter(Boolean);
  const first = controls.length > MOST_WITHOUT_FOLDING ? FIRST_FIELDS : controls.length;
  const differFrom = (others) => values.some((value, i) => value !== others[i]);
  const stale = answer && (differFrom(answer.values) || answer.terms !== terms);

  const about = fields.every(({ kind }) => kind === "text") ? "Type or paste a text, as it would come to you."
    : "Filled in with a typical row, the most important columns first. Leave blank what you do not know.";

  return html`<${Card} title="Try a case"
    about=${about}>
    <div class="try">
      <form class="stack" onSubmit=${submit}>
        <div class="fields">${controls.slice(0, first)}</div>
        ${first < controls.length && html`<${Folded} summary=${counted(controls.length - first, "more column")}>
          <div class="fields">${controls.slice(first)}</div>
        <//>`}
        ${related.controls}
        <div class="row actions">
          <button class="primary" type="submit">${form.unit ? "Estimate" : "Classify"}</button>
          ${differFrom(typical) && html`<button class="quiet" type="button" onClick=${() => setValues(typical)}>
            Back to the typical row
          </button>`}
        </div>
        <${Problem} error=${action.error} />
      </form>
      <div class="answer stack ${stale ? "stale" : ""}" ref=${panel}>
        <div class="stack" role="status">
          ${answer && html`<${form.unit ? Amount : Chances} prediction=${answer.prediction} form=${form} rule=${rule} />`}
        </div>
        ${answer
          ? html`<${Reasons} prediction=${answer.prediction} row=${answer.row} rule=${rule} unit=${form.unit} />
            <${WhatIf} prediction=${answer.prediction} fixed=${answer.fixed} ask=${ask} />`
          : html`<p class="waiting">The answer will appear here.</p>`}
        ${answer && html`<${Warnings} title="About the related rows" warnings=${answer.warnings} />`}
        ${stale && html`<p class="notice">You have changed something since this answer.</p>`}
      </div>
    </div>
  <//>`;
}
