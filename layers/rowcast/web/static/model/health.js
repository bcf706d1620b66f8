// Whether a model still works: its remembered answers beside the outcomes that came in, month by month.

import { get, hasEnded } from "../lib/api.js";
import { announce } from "../lib/attention.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { useJob, useLoaded } from "../lib/loading.js";
import { counted, percent, quoted, whole } from "../lib/words.js";
import { asOptions, Card, Field, Figures, Pending, Problem, Stalled, Warnings } from "../parts/basics.js";
import { Tiles } from "../parts/charts.js";
import { Drop } from "../parts/drop.js";
import { Progress } from "../parts/progress.js";

const STATES = {
  healthy: ["good", "Works"],
  failing: ["bad", "Failing"],
  incomplete: ["warn", "Outcomes still due"],
  too_few: ["warn", "Too few to tell"],
};
const MONTHS_DRAWN = 12;

const monthName = (month, form = "long") =>
  new Date(`${month}-15`).toLocaleDateString("en", { month: form, year: "numeric", timeZone: "UTC" });
const isFair = (score) => score && score.status !== "incomplete";

export function HealthTab({ name, form, options, to }) {
  const loaded = useLoaded(() => get(["models", name, "health"]), [name]);
  if (!loaded.value) return html`<${Pending} ...${loaded} />`;
  const { status, summary, warnings, answers, outcomes, missing, periods, kept_days: days } = loaded.value;
  return html`
    ${options.job && html`<${Taking} key=${options.job} id=${options.job} onTaken=${loaded.reload} />`}
    <${Card} title=${summary}
      about="Answers are remembered for ${days} days, by id alone: no cell of a row is kept.">
      <${Warnings} kind=${status === "failing" ? "error" : ""} title="What is wrong" warnings=${warnings}>
        <p><a href=${to(["data"])}>Give the model a newer file</a></p>
      <//>
      ${answers > 0
        ? html`<${Tiles} tiles=${[
            [whole(answers), "answers remembered"], [whole(outcomes), "outcomes are in"], [whole(missing), "still missing"],
          ]} />`
        : html`<p>
            Answer <a href=${to(["file"])}>a whole file</a> that has an id column, or send <code>ids</code> with your
            requests. When you know what came of those rows, bring the outcomes here.
          </p>`}
      <${Trend} periods=${periods} />
    <//>
    ${periods.length > 0 && html`<${Months} periods=${periods} />`}
    ${answers > 0 && html`<${NewOutcomes} name=${name} form=${form} to=${to} />`}
  `;
}

/** The ranking's quality beside the promise. It is the one figure that holds while outcomes are still coming in. */
function Trend({ periods }) {
  const points = periods.filter(({ score }) => score?.auc != null && score.status !== "too_few").slice(0, MONTHS_DRAWN).reverse();
  if (points.length < 2) return null;
  const least = Math.min(0.5, ...points.map(({ score }) => Math.floor(4 * score.auc) / 4));
  const x = (index) => 44 + (306 * (index + 0.5)) / points.length;
  const y = (auc) => 176 - (148 * (auc - least)) / (1 - least);
  const line = (figure) => points.map(({ score }, index) => `${x(index)},${y(score[figure] ?? 0.5)}`).join(" ");
  const said = points.map(({ month, score }) => `${monthName(month)}: ${score.auc.toFixed(2)}`).join("; ");
  const labelled = Math.ceil(points.length / 4);
  return html`<svg class="curve" viewBox="0 0 370 216" role="img" aria-label="AUC by month. ${said}.">
    <text x="4" y="12">How well it ranks (AUC). Dashed: as promised.</text>
    ${[0.5, 0.75, 1].map((auc) => html`
      <line class="grid" x1="44" x2="350" y1=${y(auc)} y2=${y(auc)} />
      <text x="36" y=${y(auc) + 4} text-anchor="end">${auc.toFixed(2)}</text>
    `)}
    <text x="48" y=${y(0.5) - 5}>guessing</text>
    <polyline class="chance" fill="none" points=${line("promised_auc")} />
    <polyline class="line" points=${line("auc")} />
    ${points.map(({ month, version, score }, index) => html`
      <circle cx=${x(index)} cy=${y(score.auc)} r="5" />
      ${index % labelled === 0 && html`<text x=${x(index)} y="195" text-anchor="middle">${monthName(month, "short")}</text>
        <text x=${x(index)} y="210" text-anchor="middle">version ${version}</text>`}
    `)}
  </svg>`;
}

function Months({ periods }) {
  const rows = periods.map(({ month, version, answers, missing, score }) => [
    monthName(month),
    version,
    whole(answers),
    whole(missing),
    ...["accuracy", "baseline_accuracy", "promised_accuracy"].map((figure) => (isFair(score) ? percent(score[figure]) : "–")),
    score?.auc?.toFixed(2) ?? "–",
    html`<${State} status=${score?.status ?? (missing ? "incomplete" : "too_few")} />`,
  ]);
  return html`<${Card} title="Month by month" about="By the month of each answer. Rows that were acted on count in no score.">
    <${Figures} label="Each month's score" rows=${rows}
      headings=${["Month", "Version", "Answers", "Missing", "Right", "Guessing", "Promised", "AUC", "State"]} />
    ${periods.map((period) => html`<${Notes} key="${period.month} ${period.version}" ...${period} />`)}
  <//>`;
}

function State({ status }) {
  const [tone, words] = STATES[status];
  return html`<span class="badge ${tone}">${words}</span>`;
}

function Notes({ month, version, score, acted, drift, drift_note: driftNote }) {
  const notes = [
    score?.status === "incomplete" && score.summary,
    ...(score?.problems ?? []),
    acted && actedInWords(acted),
    ...drift.map(({ column, note }) => `${quoted(column)} ${note}.`),
    driftNote,
  ].filter(Boolean);
  return notes.length > 0 && html`<div class="stack close">
    <h3>${monthName(month)}, version ${version}</h3>
    <ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>
  </div>`;
}

function actedInWords({ rows, outcome, rate, expected_rate: expected }) {
  const start = `You acted on ${counted(rows, "row")}`;
  return rate === null ? `${start}.` :
    `${start}: ${percent(rate)} became ${quoted(outcome)}, where ${percent(expected)} were expected to without it.`;
}

function NewOutcomes({ name, form, to }) {
  const [rest, setRest] = useState("");
  const [date, setDate] = useState("");
  const [idColumn, setIdColumn] = useState("");
  const about = `A file with the ids and a column ${quoted(form.target)}. A column "acted" may say where you stepped in.`;
  const job = {
    path: ["models", name, "outcomes", "files"],
    optionsFor: () => ({ rest: rest || null, date: date || null, id_column: idColumn.trim() || null }),
    destinationOf: ({ id }) => to(["health"], { job: id }),
  };
  return html`<${Card} title="Bring the outcomes" about=${about}>
    <div class="fields">
      <${Field} label="Ids that the file does not list" value=${rest} onValue=${setRest}
        options=${[["", "Are not known yet"], ...asOptions(form.classes)]} />
      <${Field} label="For answers given up to" type="date" value=${date} onValue=${setDate}
        hint="Left empty, each id's latest answer." />
      <${Field} label="Id column" value=${idColumn} onValue=${setIdColumn} hint="Left empty, it is found." />
    </div>
    <${Drop} prompt="Drop a file of outcomes here" job=${job} />
  <//>`;
}

function Taking({ id, onTaken }) {
  const loaded = useJob(id);
  const job = loaded.value;
  useLayoutEffect(() => {
    if (!job?.taken) return;
    announce(`The outcomes in ${job.filename} are in.`);
    onTaken();
  }, [job?.status]);
  if (!job) return html`<${Pending} ...${loaded}><p>Bring the file again below.</p><//>`;
  if (!hasEnded(job)) return html`<${Stalled} error=${loaded.error} /><${Progress} job=${job} onChange=${loaded.reload} />`;
  if (!job.taken) return html`<${Problem} error=${{ message: job.error ?? "This was cancelled." }} />`;
  const { matched, rest, notes } = job.taken;
  return html`<div class="notice info"><p>
    ${[`Took ${counted(matched, "outcome")} from ${job.filename}${rest ? `, and settled ${whole(rest)} more` : ""}.`, ...notes].join(" ")}
  </p></div>`;
}
