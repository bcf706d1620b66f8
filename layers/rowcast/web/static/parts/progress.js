// A job that is under way. `onChange` is called once the user has changed its course.

import { post } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { duration } from "../lib/words.js";
import { Problem } from "./basics.js";

export function Cancel({ job, onChange }) {
  const action = useAction();
  return html`
    <button type="button" onClick=${() => action.run(() => post(["jobs", job.id, "cancel"], {}).then(onChange))}>
      Cancel
    </button>
    <${Problem} error=${action.error} />
  `;
}

export function Progress({ job, onChange }) {
  const waiting = job.status === "awaiting_upload" && "If its upload was interrupted, cancel this and bring the file again. ";
  const expected = job.expected_seconds ? `It should take ${duration(job.expected_seconds, "about ")}. ` : "";
  return html`<section class="card stack" aria-label="Progress">
    <div class="row apart">
      <div>
        <h2 aria-live="polite">${job.doing}…</h2>
        <p class="muted small">${waiting}${expected}You can leave this page and come back.</p>
      </div>
      <${Cancel} job=${job} onChange=${onChange} />
    </div>
    <progress value=${Math.max(0.02, job.progress)} aria-label="Work done" />
  </section>`;
}
