// Answers for every row of a file, and what was noticed about the file on the way.

import { download, finished, hasEnded, post } from "../lib/api.js";
import { announce } from "../lib/attention.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { useAction, useJob } from "../lib/loading.js";
import { go } from "../lib/place.js";
import { counted, inUnit, listed, percent, plural, quoted, whole } from "../lib/words.js";
import { Card, Field, Pending, Problem, Stalled, Tick, Warnings } from "../parts/basics.js";
import { Bars, Tiles } from "../parts/charts.js";
import { Drop } from "../parts/drop.js";
import { Progress } from "../parts/progress.js";
import { rowsLeftOut } from "../report/columns.js";
import { Rereading } from "./rereading.js";

const FORMATS = { csv: "CSV", tsv: "TSV", xlsx: "Excel", xlsm: "Excel" };
const OUTCOMES_SHOWN = 12;
const COLUMNS_NAMED = 6;
const COLUMNS_UNFOLDED = 40;

export const stem = (filename) => filename.replace(/\.\w+(\.gz)?$/, "");
export const ownFormat = (filename) => /\.(xlsx|xlsm|tsv)$/i.exec(filename)?.[1].toLowerCase() ?? "csv";

export function FileTab({ name, version, form, options, to }) {
  const [latest, setLatest] = useKept(`answered ${version.job}`, null);
  const jobId = options.job ?? latest;
  useLayoutEffect(() => void (options.job && setLatest(options.job)), [options.job]);
  const destinationOf = (job) => {
    setLatest(job.id);
    return to(["file"], { version: version.number, job: job.id });
  };
  const optionsFor = (file) => ({ version: version.number, format: ownFormat(file.name) });
  const own = form.fields.filter((field) => !field.is_summary).map((field) => field.name);
  const names = [...new Set([...own, ...form.related_by ?? []])];
  const tables = Object.keys(form.related ?? {});
  const many = names.length > COLUMNS_NAMED;
  const about = `It needs ${many ? "the columns below" : listed(names)}${names.length > 1 ? ", in any order" : ""}. ` +
    (tables.length ? `Drop ${listed(tables)} together with it, or have them as its other sheets. ` : "") +
    `You get it back with the answers in new columns. If it also has ${quoted(form.target)}, they are checked against that.`;
  return html`
    ${jobId && html`<${Scoring} key=${jobId} id=${jobId} version=${version} open=${(job) => go(destinationOf(job))} />`}
    <${Card} title="Answer a whole file" about=${about}>
      <${Drop} prompt=${jobId ? "Drop another file here" : "Drop a file of new rows here"}
        job=${{ path: ["models", name, "files"], optionsFor, destinationOf }} />
      ${many && html`<details open=${names.length <= COLUMNS_UNFOLDED}>
        <summary>The ${counted(names.length, "column")} that it needs</summary>
        <ul class="names">${names.map((column) => html`<li>${column}</li>`)}</ul>
      </details>`}
    <//>
  `;
}

function Scoring({ id, version, open }) {
  const loaded = useJob(id);
  const job = loaded.value;
  useLayoutEffect(() => void (job?.summary && announce(`The answers for ${job.filename} are ready.`)), [job?.status]);
  if (!job) return html`<${Pending} ...${loaded}><p>Bring the file again below.</p><//>`;
  if (hasEnded(job)) return html`<${Scored} job=${job} version=${version} open=${open} />`;
  return html`<${Stalled} error=${loaded.error} /><${Progress} job=${job} onChange=${loaded.reload} />`;
}

function Scored({ job, version, open }) {
  const rereading = html`<${Rereading} job=${job} open=${open} />`;
  if (!job.summary) {
    const message = job.error ?? "This was cancelled. Choose the file again to start over.";
    return html`<${Problem} error=${{ message }}>${rereading}<//>`;
  }
  const { rows, counts, flagged_rows: flagged, unusual_rows: unusual, score } = job.summary;
  const { rule, decision, review_rows: review } = job.summary;
  const { drift, warnings, left_out_rows: leftOut } = job.summary;
  const { unit } = version.report;
  const problems = score?.problems ?? [];
  const notes = [
    score?.summary,
    !warnings.includes(job.summary.score_note) && job.summary.score_note,
    job.summary.drift_note,
    job.id_column && `The answers are remembered by ${quoted(job.id_column)}: bring their outcomes to the Health tab.`,
  ].filter(Boolean);
  const bars = Object.entries(counts).sort((a, b) => b[1] - a[1])
    .map(([label, count]) => ({ name: label, share: count, figure: whole(count) }));
  return html`<${Card} title="Answers for ${job.filename}${job.sheets.length > 1 ? `, sheet ${quoted(job.scoring.sheet)}` : ""}">
    <${Tiles} tiles=${[
      [whole(rows), `${plural(rows, "row")} answered`],
      score?.flags && [`${whole(score.flags.found)} of ${whole(score.flags.cases)}`, "known cases found by the flags"],
      score && !score.flags && score.status !== "incomplete" && scoreTile(score, version.report),
      flagged != null && [whole(flagged), `flagged for ${quoted(rule?.positive ?? version.ranks)}`],
      review != null && [whole(review), "for a person to review"],
      [whole(unusual), "with a value unlike any in training"],
    ]} />
    ${decision && html`<p>${decision}</p>`}
    <${Warnings}
      title="These rows have drifted from the training rows. Trust the answers less, and train on recent rows if you can."
      warnings=${drift.map(({ column, note }) => `${quoted(column)} ${note}.`)} />
    <${Warnings} kind="error" title="The model does not work as promised on these rows" warnings=${problems} />
    <${Warnings} title="About the file"
      warnings=${[...warnings.filter((text) => !problems.includes(text)), ...leftOut.map((one) => `No answer for ${rowsLeftOut(one)}`)]} />
    ${notes.length > 0 && html`<p class="hint">${notes.join(" ")}</p>`}
    <div class="pair apart">
      ${!unit && html`<div class="stack close">
        <h3>Rows by answer</h3><${Bars} bars=${bars} full=${rows} most=${OUTCOMES_SHOWN} />
      </div>`}
      <${Downloads} job=${job} canRank=${flagged != null || version.report.classes?.length === 2} unit=${unit} />
    </div>
    ${rereading}
  <//>`;
}

function scoreTile(score, { latest_period: latest, metrics, unit }) {
  const known = counted(score.rows, "known outcome");
  if (unit) return [inUnit(unit, score.mae), `off on average, over ${known}; ${inUnit(unit, score.promised_mae)} was expected`];
  return [percent(score.accuracy), `right, of ${known}; ${percent((latest?.clearly_worse ? latest : metrics).accuracy)} was expected`];
}

/** What a download loses of a workbook, to be said before it is asked for. */
function losses(filename) {
  if (/\.xls[xm]$/i.test(filename)) {
    return "Excel gives back your whole workbook. CSV has only this sheet's values, without their formats.";
  }
  return /\.(xls|xlsb|ods)$/i.test(filename) && "This kind of workbook comes back as values only, without its formulas, " +
    "formats or other sheets. Save it as xlsx first to keep them.";
}

function Downloads({ job, canRank, unit }) {
  const own = ownFormat(job.filename);
  const [notes, setNotes] = useState([]);
  const { reasons, what_if, top } = job.scoring;
  const [extras, setExtras] = useKept(`extras ${job.id}`, { reasons, what_if, top });
  const set = (name) => (value) => setExtras((last) => ({ ...last, [name]: value }));
  const [list, setList] = useState(null);
  const action = useAction();
  const save = (format) => action.run(async () => {
    const asked = { format, ...extras }; // The job's own rule stays, so the flags are those that this page counts.
    const isSame = Object.entries(asked).every(([name, value]) => value === job.scoring[name]);
    const written = isSame ? job : await finished(await post(["jobs", job.id, "rescore"], asked));
    setList(written.summary.top && written.summary.decision);
    setNotes(written.summary.warnings.filter((text) => !job.summary.warnings.includes(text)));
    await download(["jobs", written.id, "result"], {}, `${stem(job.filename)}-classified.${format}`);
  });
  return html`<div class="stack">
    <p>The download is your file with each row's answer and its ${unit ? "range" : "chances"} in new columns.</p>
    <${Tick} label="Add each row's reasons" hint="The three values that pushed its answer most." checked=${extras.reasons}
      onValue=${set("reasons")} />
    ${canRank && html`
      <${Tick} label="Add what would lift each flag" hint="A small change, or that there is none." checked=${extras.what_if}
        onValue=${set("what_if")} />
      <div class="fields"><${Field} type="number" min="1" label="Only the likeliest" placeholder="All rows"
        hint="A number of rows, as a ranked list." value=${extras.top ?? ""}
        onValue=${(text) => set("top")(text ? Number(text) : null)} /></div>
    `}
    <div class="row">
      ${[own === "tsv" ? own : "csv", own === "xlsm" ? own : "xlsx"].map((format) => html`
        <button class=${format === job.scoring.format ? "primary" : ""} aria-disabled=${action.busy}
          onClick=${() => save(format)}>
          Download ${FORMATS[format]}
        </button>
      `)}
      <span class="hint" aria-live="polite">${action.busy && "Writing the file…"}</span>
    </div>
    ${losses(job.filename) && html`<p class="hint">${losses(job.filename)}</p>`}
    ${list && html`<p class="notice info">${list}</p>`}
    <${Warnings} title="About this download" warnings=${notes} />
    <${Problem} error=${action.error} />
  </div>`;
}
