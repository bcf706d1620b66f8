// What earlier tables taught Rowcast about which models to try.

import { get } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useLoaded } from "../lib/loading.js";
import { counted, duration, familyName, moment, percent } from "../lib/words.js";
import { Card, Figures, Pending, Title } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";

const best = (run) => run.executions.toSorted((a, b) => a.log_loss - b.log_loss)[0];

export function HistoryPage({ options }) {
  const loaded = useLoaded(async () => {
    const [history, job] = await Promise.all([
      get(["history"], { job: options.job }),
      options.job && get(["jobs", options.job]),
    ]);
    return { ...history, subject: job?.filename ?? history.runs[0]?.table };
  }, [options.job]);
  if (!loaded.value) return html`<${Pending} ...${loaded} />`;
  const { subject, shipped_tables: shipped } = loaded.value;
  const [runs, similar] = [loaded.value.runs, loaded.value.similar].map((list) => list.filter(best));
  return html`
    <header class="stack close">
      <${Title} text="What Rowcast has learned" />
      <p class="muted">
        It starts with the models that did best on tables of a similar shape.
        ${` It came with results from ${counted(shipped, "table")}, `}
        and adds each of yours. It remembers file names, sizes and scores, never a cell or a column's name.
      </p>
    </header>
    ${similar.length > 0 && html`<${Similar} runs=${similar} subject=${subject} />`}
    ${runs.length
      ? html`<${Card} title="Your own tables" about="The best single model on each.">
          <${Runs} label="Your own tables" runs=${runs} own />
        <//>`
      : html`<p class="card stack empty muted">Nothing of yours yet. <a href="#/">Train a model</a></p>`}
  `;
}

function Similar({ runs, subject }) {
  const bars = [...Map.groupBy(runs, (run) => familyName(best(run).model))]
    .map(([name, wins]) => ({ name, share: wins.length, figure: `${wins.length} of ${runs.length}` }))
    .sort((a, b) => b.share - a.share);
  return html`<${Card} title="Tables like ${subject}" about="How often each kind of model did best on them.">
    <${Bars} bars=${bars} full=${runs.length} />
    <${Runs} label="Similar tables" runs=${runs} />
  <//>`;
}

function Runs({ label, runs, own }) {
  const about = (run) => `${counted(run.rows, "row")}, ${counted(run.classes, "outcome")}` +
    (own ? `. Took ${duration(run.seconds)}, ${moment(run.created)}` : "");
  return html`<${Figures} label=${label} headings=${["Table", "Best model", "Right"]} rows=${runs.map((run) => [
    html`${run.table} <div class="hint">${about(run)}</div>`,
    familyName(best(run).model),
    percent(best(run).accuracy),
  ])} />`;
}
