// The first page: a file goes in, and training starts.

import { post } from "../lib/api.js";
import { html, useState } from "../lib/html.js";
import { useUpload } from "../lib/loading.js";
import { go, link } from "../lib/place.js";
import { Problem, Tick, Title } from "../parts/basics.js";
import { Drop } from "../parts/drop.js";

const SKETCH = [
  ["plan", "months", "spend", "outcome"],
  ["basic", "3", "19", "left"],
  ["pro", "26", "240", "stayed"],
];

export function StartPage() {
  return html`<div class="stack narrow">
    <div class="stack hero">
      <${Title} text="Turn a spreadsheet into answers" />
      <p>Rowcast learns from your past cases, tells you how far to trust it, and gives you a form for new ones.</p>
    </div>
    <${NewTable} prompt="Drop your spreadsheet here" extras>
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

export function NewTable({ prompt, extras, children }) {
  const [choose, setChoose] = useState(false);
  const open = (job) => go(link(["jobs", job.id]));
  const upload = useUpload(["jobs"], () => ({ choose }), open);
  const tryExample = () => upload.run(async () => open(await post(["jobs", "example"], { choose })));
  return html`
    <${Problem} error=${upload.error} />
    <${Drop} prompt=${prompt} sending=${upload.sending} onFile=${upload.send}>${children}<//>
    ${extras && html`<div class="row apart">
      <${Tick} label="Let me choose the model" checked=${choose} onValue=${setChoose} />
      <button onClick=${tryExample}>Try the penguins example</button>
    </div>`}
  `;
}
