// The first page: a file goes in, and training starts.

import { post } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { useAction } from "../lib/loading.js";
import { go, link } from "../lib/place.js";
import { Problem, Tick, Title } from "../parts/basics.js";
import { Drop } from "../parts/drop.js";
import { BY_FILE_NAME, Naming, namingOptions } from "../training/naming.js";

const SKETCH = [
  ["plan", "months", "spend", "outcome"],
  ["basic", "3", "19", "left"],
  ["pro", "26", "240", "stayed"],
];

export function StartPage() {
  const [choose, setChoose] = useKept("choose", false);
  return html`<div class="stack narrow">
    <div class="stack hero">
      <${Title} text="Turn a spreadsheet into answers" />
      <p>Rowcast learns from your past cases, tells you how far to trust it, and gives you a form for new ones.</p>
    </div>
    <${NewTable} prompt="Drop your spreadsheet here" choose=${choose} onChoose=${setChoose}>
      <span class="sketch" aria-hidden="true">${SKETCH.flat().map((cell) => html`<span>${cell}</span>`)}</span>
    <//>
    <ol class="steps">
      <li>
        <strong>Bring past cases</strong> One row a case, with the outcome in the last column. You can pick another later.
      </li>
      <li>
        <strong>See how good it is</strong> It is tested on rows that it has not seen, and the result is in plain words.
      </li>
      <li>
        <strong>Ask about new ones</strong> One at a time in a form, a whole file at once, or from your own software.
      </li>
    </ol>
  </div>`;
}

/** Without `onChoose`, it is the drop zone alone, and the page has its own "Let me choose the model". */
export function NewTable({ prompt, choose, onChoose, children }) {
  const action = useAction();
  const [naming, setNaming] = useState(BY_FILE_NAME);
  const destinationOf = (job) => {
    onChoose?.(false); // It was asked for this table, not for the next.
    return link(["jobs", job.id]);
  };
  const optionsFor = () => ({ choose, ...namingOptions(naming) });
  const tryExample = () => action.run(async () => go(destinationOf(await post(["jobs", "example"], { choose }))));
  return html`
    <${Drop} prompt=${prompt} job=${{ path: ["jobs"], optionsFor, destinationOf }}>${children}<//>
    <${Naming} value=${naming} onValue=${setNaming} />
    ${onChoose && html`<div class="row apart">
      <${Tick} label="Let me choose the model" checked=${choose} onValue=${onChoose} />
      <button onClick=${tryExample} aria-disabled=${action.busy}>Try the penguins example</button>
    </div>`}
    <${Problem} error=${action.error} />
  `;
}
