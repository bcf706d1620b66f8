// The table that a version learned from, ready to be trained on again, or to be given a newer file.

import { html } from "../lib/html.js";
import { useJob } from "../lib/loading.js";
import { Pending } from "../parts/basics.js";
import { useDraft } from "../training/draft.js";
import { Setup } from "../training/setup.js";
import { NewerFile } from "./newer-file.js";

export function DataTab({ name, version, current }) {
  return html`<${NewerFile} name=${name} current=${current} /><${Upload} version=${version} />`;
}

function Upload({ version }) {
  const loaded = useJob(version.job);
  if (loaded.error?.status === 404) {
    return html`<p class="notice">
      This version's upload has been deleted. To train again, bring the file back above, to replace the earlier rows.
    </p>`;
  }
  return loaded.value ? html`<${Retrain} job=${loaded.value} />` : html`<${Pending} ...${loaded} />`;
}

function Retrain({ job }) {
  return html`<${Setup} job=${job} draft=${useDraft(job)} />`;
}
