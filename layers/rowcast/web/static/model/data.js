// The table that a version learned from, ready to be trained on again.

import { html } from "../lib/html.js";
import { useJob } from "../lib/loading.js";
import { Pending } from "../parts/basics.js";
import { useDraft } from "../training/draft.js";
import { Setup } from "../training/setup.js";

export function DataTab({ version }) {
  const loaded = useJob(version.job);
  if (loaded.error?.status === 404) {
    return html`<p class="notice">
      This version's upload has been deleted. To train again, <a href="#/">bring the file back</a>.
    </p>`;
  }
  return loaded.value ? html`<${Retrain} job=${loaded.value} />` : html`<${Pending} ...${loaded} />`;
}

function Retrain({ job }) {
  return html`<${Setup} job=${job} draft=${useDraft(job)} />`;
}
