// The form that asks the model about one case.

import { post } from "../lib/api.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { useAction } from "../lib/loading.js";
import { counted } from "../lib/words.js";
import { Card, Folded, Problem } from "../parts/basics.js";
import { Chances, Reasons, WhatIf } from "./answer.js";
import { Control, typicalValue } from "./controls.js";
import { needsText } from "./text.js";

const FIRST_FIELDS = 6;
const MOST_WITHOUT_FOLDING = 9;

export function TryIt({ form, jobId, rule, onAnswer }) {
  const { fields } = form;
  const typical = fields.map(typicalValue);
  const [values, setValues] = useKept(`form ${jobId}`, typical);
  const [answer, setAnswer] = useKept(`answer ${jobId}`, null);
  const action = useAction();
  const panel = useRef(null);
  const earlier = useRef(answer).current;
  useLayoutEffect(() => void (answer !== earlier && panel.current.scrollIntoView({ block: "nearest" })), [answer]);

  const ask = (fixed) => {
    const row = Object.fromEntries(fields.map((field, i) => [field.name, values[i]]));
    action.run(async () => {
      const question = { rows: [row], reasons: true, readings: true, version: form.version };
      const whatIf = rule.positive != null && { what_if: true, fixed };
      const { predictions } = await post(["models", form.model, "classify"], { ...question, ...whatIf });
      setAnswer({ prediction: predictions[0], row, values, fixed, rule: JSON.stringify(rule) });
      onAnswer();
    });
  };
  const submit = (event) => {
    event.preventDefault();
    ask(answer?.fixed ?? []);
  };
  const controls = fields.map((field, i) => html`<${Control} field=${field} value=${values[i]}
    prediction=${answer?.values[i] === values[i] && answer.prediction} needed=${needsText(fields, values, i)}
    onValue=${(value) => setValues((last) => last.with(i, value))} />`);
  const first = fields.length > MOST_WITHOUT_FOLDING ? FIRST_FIELDS : fields.length;
  const differFrom = (others) => values.some((value, i) => value !== others[i]);
  const stale = answer && (differFrom(answer.values) || answer.rule !== JSON.stringify(rule));

  const about = fields.every(({ kind }) => kind === "text") ? "Type or paste a text, as it would come to you."
    : "Filled in with a typical row, the most important columns first. Leave blank what you do not know.";

  return html`<${Card} title="Try a case"
    about=${about}>
    <div class="try">
      <form class="stack" onSubmit=${submit}>
        <div class="fields">${controls.slice(0, first)}</div>
        ${first < fields.length && html`<${Folded} summary=${counted(fields.length - first, "more column")}>
          <div class="fields">${controls.slice(first)}</div>
        <//>`}
        <div class="row actions">
          <button class="primary" type="submit">Classify</button>
          ${differFrom(typical) && html`<button class="quiet" type="button" onClick=${() => setValues(typical)}>
            Back to the typical row
          </button>`}
        </div>
        <${Problem} error=${action.error} />
      </form>
      <div class="answer stack ${stale ? "stale" : ""}" ref=${panel}>
        <div class="stack" role="status">
          ${answer && html`<${Chances} prediction=${answer.prediction} form=${form} rule=${rule} />`}
        </div>
        ${answer
          ? html`<${Reasons} prediction=${answer.prediction} row=${answer.row} rule=${rule} />
            <${WhatIf} prediction=${answer.prediction} fixed=${answer.fixed} ask=${ask} />`
          : html`<p class="waiting">The answer will appear here.</p>`}
        ${stale && html`<p class="notice">You have changed something since this answer.</p>`}
      </div>
    </div>
  <//>`;
}
