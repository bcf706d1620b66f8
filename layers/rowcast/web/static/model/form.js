// The form that asks the model about one case.

import { post } from "../lib/api.js";
import { html, useLayoutEffect, useRef, useState } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { counted } from "../lib/words.js";
import { Card, Problem } from "../parts/basics.js";
import { Chances, Reasons } from "./answer.js";
import { asCell, Control, typicalValue } from "./controls.js";

const FIRST_FIELDS = 6;
const MOST_WITHOUT_FOLDING = 9;

export function TryIt({ form }) {
  const { fields } = form;
  const typical = useRef(fields.map(typicalValue)).current;
  const [values, setValues] = useState(typical);
  const [answer, setAnswer] = useState(null);
  const action = useAction();
  const panel = useRef(null);
  useLayoutEffect(() => void (answer && panel.current.scrollIntoView({ block: "nearest" })), [answer]);

  const submit = (event) => {
    event.preventDefault();
    const row = Object.fromEntries(fields.map((field, i) => [field.name, asCell(field, values[i])]));
    action.run(async () => {
      const question = { rows: [row], reasons: true, version: form.version };
      const { predictions } = await post(["models", form.model, "classify"], question);
      setAnswer({ prediction: predictions[0], values, cutoff: form.cutoff });
    });
  };
  const controls = fields.map((field, i) => html`<${Control} field=${field} value=${values[i]}
    onValue=${(value) => setValues((last) => last.with(i, value))} />`);
  const first = fields.length > MOST_WITHOUT_FOLDING ? FIRST_FIELDS : fields.length;
  const stale = answer && (answer.values !== values || answer.cutoff !== form.cutoff);
  // A browser cannot point at a mistake in a control that is folded away.
  const unfold = (event) => (event.currentTarget.open = true);

  return html`<${Card} title="Try a case"
    about="Filled in with a typical row, the most important columns first. Leave blank what you do not know.">
    <div class="try">
      <form class="stack" onSubmit=${submit}>
        <div class="fields">${controls.slice(0, first)}</div>
        ${first < fields.length && html`<details onInvalidCapture=${unfold}>
          <summary>${counted(fields.length - first, "more column")}</summary>
          <div class="fields">${controls.slice(first)}</div>
        </details>`}
        <div class="row actions">
          <button class="primary" type="submit">Classify</button>
          ${values !== typical && html`<button class="quiet" type="button" onClick=${() => setValues(typical)}>
            Back to the typical row
          </button>`}
        </div>
        <${Problem} error=${action.error} />
      </form>
      <div class="answer stack ${stale ? "stale" : ""}" ref=${panel}>
        <div class="stack" role="status">
          ${answer && html`<${Chances} prediction=${answer.prediction} form=${form} />`}
        </div>
        ${answer
          ? html`<${Reasons} prediction=${answer.prediction} />`
          : html`<p class="waiting">The answer will appear here.</p>`}
        ${stale && html`<p class="notice">You have changed something since this answer.</p>`}
      </div>
    </div>
  <//>`;
}
