// A table on its way to being a model: progress, the choice of model, or what went wrong.

import { followJob, get, hasEnded } from "../lib/api.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { useLoaded } from "../lib/loading.js";
import { link, replace } from "../lib/place.js";
import { Pending, Problem, Title } from "../parts/basics.js";
import { Progress } from "../parts/progress.js";
import { Choice } from "../training/choice.js";
import { Setup } from "../training/setup.js";
import { NewTable } from "./start.js";

export function JobPage({ id }) {
  const loaded = useLoaded((signal, show) => followJob(id, signal, show), [id]);
  const job = loaded.value;
  const preview = useLoaded(async () => job?.has_preview && get(["jobs", id, "preview"]), [id, job?.has_preview]);
  const [editing, setEditing] = useState(false);
  const next = job && destination(job);
  const leaving = next && !editing; // Someone who is changing the settings is not pulled away.
  useLayoutEffect(() => void (leaving && replace(next)), [leaving]);
  if (!job || leaving) return html`<${Pending} ...${loaded} />`;
  return html`
    <${Title} text=${job.filename} />
    ${job.status === "choosing"
      ? html`<${Choice} job=${job} outdated=${editing} onChange=${loaded.reload} />`
      : !hasEnded(job) && html`<${Progress} job=${job} onChange=${loaded.reload} />`}
    ${next && html`<div class="notice info">
      <p>Training has finished. <a href=${next}>See the result</a>, or go on with your changes.</p>
    </div>`}
    ${job.status === "cancelled" && html`<div class="notice" role="alert">
      <p>Training was cancelled. You can start it again below.</p>
    </div>`}
    ${job.status === "failed" && html`<${Problem} error=${{ message: job.error }} />`}
    ${preview.value && html`<${Setup} job=${job} preview=${preview.value} onEdit=${() => setEditing(true)} />`}
    ${hasEnded(job) && !next && html`<${NewTable}
      prompt=${job.has_preview ? "Or drop another file here" : "Drop another file here"} />`}
  `;
}

function destination(job) {
  if (job.kind === "classify") return link(["models", job.model, "file"], { version: job.version, job: job.id });
  return job.status === "succeeded" ? link(["models", job.model], { version: job.version }) : null;
}
