// What earlier tables taught Rowcast about which models to try.

import { html } from "../lib/html.js";
import { useList } from "../lib/loading.js";
import { link } from "../lib/place.js";
import { counted, duration, familyName, in100, moment, percent, quoted } from "../lib/words.js";
import { Card, Figures, More, Pending, Title } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";

const best = (run) => run.executions[0];
const isAmount = (run) => run.classes === 1;
const size = (run) => `${counted(run.rows, "row")}, ${isAmount(run) ? "an amount" : counted(run.classes, "outcome")}`;
const explained = (r2) => `explains ${in100(Math.max(0, r2))}% of the differences`;

export function HistoryPage({ options }) {
  const list = useList(["history"], { job: options.job, exploration: false }, { name: "runs" });
  if (!list.value) return html`<${Pending} ...${list}><a href="#/history">See the history</a><//>`;
  const { similar_to: subject, shipped_tables: shipped } = list.page;
  const [runs, similar] = [list.value, list.page.similar].map((some) => some.filter(best));
  return html`
    <header class="stack close">
      <${Title} text="What Rowcast has learned" />
      <p class="muted">
        It starts with the models that did best on the tables most like yours.
        ${` It came with results from ${counted(shipped, "table")}, `}
        and adds each of yours. Once a model is deleted, only its sizes and scores remain.
      </p>
    </header>
    ${similar.length > 0 && html`<${Similar} runs=${similar} subject=${subject} />`}
    ${runs.length
      ? html`<${Card} title="Your own tables" about="Each training, with the best single model in it.">
          <${Figures} label="Your own tables" headings=${["Table", "Right", "Guessing"]} rows=${runs.map(ownRow)} />
          <${More} list=${list} />
        <//>`
      : html`<p class="card stack empty muted">Nothing of yours yet. <a href="#/">Train a model</a></p>`}
  `;
}

/** A run has a `version` while the service still has the job that made it. */
function ownRow(run) {
  const { version } = run;
  const address = version && link(["models", version.model], { version: version.number });
  const name = address ? html`<a href=${address}>${run.table}</a>` : run.table;
  const about = `${version ? `Version ${version.number}, predicts ${quoted(version.target)}. ` : ""}${size(run)}. ` +
    `Best model: ${familyName(best(run).model)}. Took ${duration(run.seconds)}, ${moment(run.created)}.`;
  const table = html`${name} <div class="hint">${about}</div>`;
  if (isAmount(run)) return [table, explained(version?.r2 ?? best(run).r2), "explains none"];
  return [
    table,
    `${in100(version?.accuracy ?? best(run).accuracy)}%`,
    version ? `${in100(version.baseline_accuracy)}%` : "not kept",
  ];
}

function Similar({ runs, subject }) {
  const bars = [...Map.groupBy(runs, (run) => familyName(best(run).model))]
    .map(([name, wins]) => ({ name, share: wins.length, figure: `${wins.length} of ${runs.length}` }))
    .sort((a, b) => b.share - a.share);
  const rows = runs.map((run) => [
    html`${run.table} <div class="hint">${size(run)}</div>`,
    familyName(best(run).model),
    isAmount(run) ? explained(best(run).r2) : percent(best(run).accuracy),
  ]);
  return html`<${Card} title="Tables like ${subject}" about="How often each kind of model did best on them.">
    <${Bars} bars=${bars} full=${runs.length} />
    <${Figures} label="Similar tables" headings=${["Table", "Best model", "Right"]} rows=${rows} />
  <//>`;
}
