// A table on its way to being a model: progress, the choice of model, or what went wrong.

import { hasEnded } from "../lib/api.js";
import { announce } from "../lib/attention.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { useJob } from "../lib/loading.js";
import { link, replace } from "../lib/place.js";
import { Pending, Stalled, Title } from "../parts/basics.js";
import { Progress } from "../parts/progress.js";
import { Choice } from "../training/choice.js";
import { useDraft } from "../training/draft.js";
import { Setup } from "../training/setup.js";
import { NewTable } from "./start.js";

export function JobPage({ id }) {
  const loaded = useJob(id);
  if (!loaded.value) return html`<${Pending} ...${loaded} />`;
  return html`<${Job} job=${loaded.value} error=${loaded.error} reload=${loaded.reload} />`;
}

function Job({ job, error, reload }) {
  const draft = useDraft(job);
  const next = destination(job);
  const staying = useRef(false); // Someone who is changing the settings is not pulled away.
  if (next && draft.edited) staying.current = true;
  const leaving = next && !staying.current;
  useLayoutEffect(() => void (leaving && replace(next)), [leaving]);
  useLayoutEffect(() => void (job.status === "succeeded" && announce(`${job.filename} is done.`)), [job.status]);
  if (leaving) return html`<${Pending} />`;
  return html`
    <${Title} text=${job.filename} />
    <${Stalled} error=${error} />
    ${job.status === "choosing"
      ? html`<${Choice} job=${job} draft=${draft} onChange=${reload} />`
      : !hasEnded(job) && html`<${Progress} job=${job} onChange=${reload} />`}
    ${next && html`<div class="notice info">
      <p>Training has finished. <a href=${next}>See the result</a>, or go on with your changes.</p>
    </div>`}
    ${job.status === "cancelled" && html`<div class="notice" role="alert">
      <p>Training was cancelled. You can start it again below.</p>
    </div>`}
    <${Setup} job=${job} draft=${draft} />
    ${hasEnded(job) && !next && html`<${NewTable} choose=${draft.choose}
      prompt=${job.has_preview ? "Or drop another file here" : "Drop another file here"} />`}
  `;
}

function destination(job) {
  if (job.kind === "outcomes") return link(["models", job.model, "health"], { job: job.id });
  if (job.kind === "classify") return link(["models", job.model, "file"], { version: job.version, job: job.id });
  return job.status === "succeeded" ? link(["models", job.model], { version: job.version }) : null;
}
