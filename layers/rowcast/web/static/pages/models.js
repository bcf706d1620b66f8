// Every model, and the tables that have not become one.

import { hasEnded, remove } from "../lib/api.js";
import { html, useLayoutEffect, useRef } from "../lib/html.js";
import { useList } from "../lib/loading.js";
import { link } from "../lib/place.js";
import { counted, moment, quoted } from "../lib/words.js";
import { DELETED_WITH_A_MODEL } from "../model/versions.js";
import { Card, Delete, More, Pending, Problem, Stalled, Title } from "../parts/basics.js";

export function ModelsPage() {
  const models = useList(["models"]);
  const jobs = useList(["jobs"], { without_version: true }, { isSettled: hasEnded });
  // A job that stops running may have become a model.
  const running = jobs.value?.filter((job) => !hasEnded(job)).map(({ id }) => id);
  const ran = useRef([]);
  useLayoutEffect(() => {
    if (ran.current.some((id) => !running?.includes(id))) models.reload();
    ran.current = running ?? [];
  });
  if (!models.value) return html`<${Pending} ...${models} />`;
  const reload = () => [models, jobs].forEach((list) => list.reload());
  return html`
    <div class="row apart"><${Title} text="Your models" /><a class="button primary" href="#/">New model</a></div>
    <${Stalled} error=${models.error ?? jobs.error} />
    ${models.value.length
      ? html`<ul class="card list">
        ${models.value.map((model) => html`<${Model} key=${model.name} model=${model} onChange=${reload} />`)}
      </ul>`
      : html`<p class="card stack empty muted">
        No models yet. Bring a spreadsheet, and your first one will be here in seconds.
      </p>`}
    <${More} list=${models} />
    <${Problem} error=${!jobs.error?.transient && jobs.error} />
    ${(jobs.value?.length > 0 || jobs.more) && html`<${Card} title="Tables without a result">
      <ul class="list">${jobs.value.map((job) => html`<${Table} key=${job.id} job=${job} onChange=${reload} />`)}</ul>
      <${More} list=${jobs} label="Show older tables" />
    <//>`}
  `;
}

function Model({ model: { name, current, latest, waiting, deleted }, onChange }) {
  return html`<li>
    <div>
      <a class="name" href=${link(["models", name])}>${name}</a>${" "}
      ${waiting.length > 0 && html`<a class="badge warn" href=${link(["models", name, "versions"], { version: Math.max(...waiting) })}>
        Version ${Math.max(...waiting)} is waiting for you
      </a>`}
      <p>${current.headline}</p>
      <p class="hint">
        Predicts ${quoted(current.target)}. Learned from ${counted(current.rows, "row")}, ${moment(current.created)}.
      </p>
    </div>
    <div class="row">
      <a class="small" href=${link(["models", name, "versions"])}>${counted(latest - deleted.length, "version")}</a>
      <${Delete} what=${name} consequence=${DELETED_WITH_A_MODEL} onDelete=${() => remove(["models", name]).then(onChange)} />
    </div>
  </li>`;
}

function Table({ job, onChange }) {
  // The job may have succeeded since it was listed, and then its upload belongs to a model.
  const erase = () => remove(["jobs", job.id], { unless_succeeded: true }).then(onChange);
  return html`<li>
    <div>
      <a class="name" href=${link(["jobs", job.id])}>${job.filename}</a>${" "}
      <span class="badge ${hasEnded(job) ? "" : "good"}">
        ${{ failed: "Failed", cancelled: "Cancelled" }[job.status] ?? job.doing}
      </span>
      <p class="hint">${moment(job.created)}. ${job.error}</p>
    </div>
    <${Delete} what="the upload ${job.filename}" consequence="Any training on it stops." onDelete=${erase} />
  </li>`;
}
