// The table as it was read, and everything that can be changed before training on it again.

import { hasEnded, post } from "../lib/api.js";
import { html } from "../lib/html.js";
import { useAction } from "../lib/loading.js";
import { go, link } from "../lib/place.js";
import { settingsToMend } from "../lib/sentences.js";
import { counted, listed } from "../lib/words.js";
import { Inherited } from "../model/newer-file.js";
import { Card, Field, Folded, Pending, Problem, Tick } from "../parts/basics.js";
import { Preview, usesOf } from "./preview.js";
import { Controls, hasControl, MAIN_SETTINGS, MORE_SETTINGS, unusual } from "./settings.js";

/** A failed job's error comes first, and the controls that would mend it move up beside it. */
export function Setup({ job, draft }) {
  const action = useAction();
  const { settings, preview, choose } = draft;
  const named = settingsToMend(job);
  const hasTable = draft.columns.length > 0 || preview.isOtherSheet;
  // A file that could not be read at all may have been read the wrong way.
  const reading = hasTable || draft.loading ? [] : ["sheet", "encoding"].filter((name) => job.settings?.[name]);
  const mending = [...new Set([...named.map(({ setting }) => setting), ...reading])].filter((name) => hasControl(name, draft));
  const columns = draft.columns.filter(({ name }) => named.some((part) => columnsNamed(part, job.settings).includes(name)));
  const mendsTarget = columns.some(({ name }) => name === draft.target?.name);
  const rest = (names) => names.filter((name) => !mending.includes(name));
  const retrain = (options) => action.run(async () => {
    const again = await post(["jobs", job.id, "retrain"], { ...options, choose });
    // The old job may end by itself in the meantime, which does no harm.
    if (!hasEnded(job)) await post(["jobs", job.id, "cancel"], {}).catch(console.warn);
    go(link(["jobs", again.id]));
    draft.discard();
  });
  const submit = (event) => {
    event.preventDefault();
    retrain(settings);
  };
  const train = (label) => html`<button class=${hasEnded(job) || draft.edited ? "primary" : ""}
    aria-disabled=${action.busy} disabled=${Boolean(draft.loading)}>${label}</button>`;
  const set = unusual(rest(MORE_SETTINGS), draft);
  return html`<form class="stack" onSubmit=${submit}>
    <${Problem} error=${job.status === "failed" && { message: job.error }}>
      ${mending.length + columns.length > 0 && html`
        <${Controls} names=${mending} draft=${draft}>
          ${columns.filter(({ name }) => name !== draft.target?.name).map((column) => html`
            <${Field} label="How to use ${column.name}" options=${usesOf(column, draft)} value=${column.use}
              onValue=${(use) => draft.setUse(column.name, use)} />
          `)}
        <//>
        ${mendsTarget && html`<${Codes} draft=${draft} />`}
        ${train("Try again with this")}
      `}
      ${(job.inherited_from || job.added_to.length > 0) && html`<div>
        <button type="button" aria-disabled=${action.busy} onClick=${() => retrain({ inherit: false })}>Start afresh</button>
      </div>`}
    <//>
    <${Inherited} job=${job} />
    ${hasTable && html`<${Card} title="Your table"
      about="${size(preview)}Change anything here and train again, with no new upload.">
      <${Controls} names=${rest(MAIN_SETTINGS)} draft=${draft} />
      ${!mendsTarget && html`<${Codes} draft=${draft} />`}
      <${Table} draft=${draft} />
      <${Folded} summary=${html`More settings ${set.length > 0 && html`<span class="hint">${set.join(". ")}.</span>`}`}>
        <${Controls} names=${rest(MORE_SETTINGS)} draft=${draft} />
      <//>
      <${Problem} error=${action.error} />
      <div class="row">
        ${train("Train again")}
        <${Tick} label="Let me choose the model" checked=${choose} onValue=${draft.setChoose} />
        ${draft.edited && html`<button type="button" class="quiet" onClick=${draft.discard}>Undo my changes</button>`}
      </div>
    <//>`}
    ${!hasTable && html`${draft.loading && html`<${Pending} ...${draft.loading} />`}<${Problem} error=${action.error} />`}
  </form>`;
}

/** A message gives `exclude` whole, with the columns that are left out already. */
function columnsNamed({ setting, value }, { exclude }) {
  if (setting === "types") return Object.keys(value ?? {});
  return setting === "exclude" ? (value ?? []).filter((name) => !exclude.includes(name)) : [];
}

function Codes({ draft: { target, setForTarget } }) {
  if (target?.kind !== "number" && !target?.storedType) return null;
  return html`<${Tick} label="Its numbers are codes, not amounts" checked=${target.type === "category"}
    onValue=${(on) => setForTarget({ type: on ? "category" : null })} />`;
}

function size({ exact, rows, column_count: columns, isOtherSheet }) {
  if (!columns) return "";
  if (isOtherSheet && !exact) return `${counted(columns, "column")}. `; // Only its first rows have been read.
  return `${exact ? "" : "About "}${counted(rows, "row")} and ${counted(columns, "column")}. `;
}

function Table({ draft }) {
  const { preview, loading } = draft;
  if (loading) return html`<${Pending} ...${loading} />`;
  if (!draft.columns.length) {
    return html`<p class="notice info">
      Train again to read that sheet. Its last column will be predicted, and you can change that after.
    </p>`;
  }
  return html`
    <${Preview} draft=${draft} />
    ${preview.absent?.length > 0 && html`<p class="notice info">
      ${`Training again drops what was said about ${listed(preview.absent)}, which this table does not have. `}
      If a column has only been renamed, set it again above.
    </p>`}
  `;
}
