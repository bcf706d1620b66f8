// Whether a model still works: its remembered answers beside the outcomes that came in, month by month.

import { get, hasEnded } from "../lib/api.js";
import { announce } from "../lib/attention.js";
import { html, useLayoutEffect, useState } from "../lib/html.js";
import { useJob, useLoaded } from "../lib/loading.js";
import { counted, inUnit, monthName, percent, quoted, whole } from "../lib/words.js";
import { asOptions, Card, Field, Figures, Pending, Problem, Stalled, Warnings } from "../parts/basics.js";
import { Tiles } from "../parts/charts.js";
import { Drop } from "../parts/drop.js";
import { Progress } from "../parts/progress.js";
import { Trend } from "./trend.js";

const STATES = {
  healthy: ["good", "Works"],
  failing: ["bad", "Failing"],
  incomplete: ["warn", "Outcomes still due"],
  too_few: ["warn", "Too few to tell"],
};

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
      <${Trend} periods=${periods} unit=${form.unit} />
    <//>
    ${periods.length > 0 && html`<${Months} periods=${periods} />`}
    ${answers > 0 && html`<${NewOutcomes} name=${name} form=${form} to=${to} />`}
  `;
}

const share = (figure) => (score) => percent(score[figure]);
const amount = (figure) => (score, unit) => inUnit(unit, score[figure]);
const signed = ({ bias }, unit) => `${bias > 0 ? "+" : ""}${inUnit(unit, bias)}`;
/** [heading, how a score is written, whether it holds while outcomes are still coming in] */
const OF_CLASSES = [
  ["Right", share("accuracy")],
  ["Guessing", share("baseline_accuracy")],
  ["Promised", share("promised_accuracy")],
  ["AUC", ({ auc }) => auc?.toFixed(2) ?? "–", true],
];
const OF_AMOUNTS = [
  ["Off by", amount("mae")],
  ["Guessing", amount("baseline_mae")],
  ["Promised", amount("promised_mae")],
  ["In range", share("in_range")],
  ["Bias", signed],
];

function Months({ periods }) {
  const scored = periods.filter(({ answers }) => answers > 0);
  const hasAmounts = scored.some(({ unit }) => unit);
  const about = "By the month of each answer. Rows that were acted on count in no score." + (hasAmounts
    ? " Nine true amounts in ten should be in their range. The bias is how much too high the answers were, on average." : "");
  return html`<${Card} title="Month by month" about=${about}>
    <${Scores} label="Each month's score" periods=${scored.filter(({ unit }) => !unit)} figures=${OF_CLASSES} />
    <${Scores} label="Each month's error" periods=${scored.filter(({ unit }) => unit)} figures=${OF_AMOUNTS} />
    ${periods.map((period) => html`<${Notes} key="${period.month} ${period.version}" ...${period} />`)}
  <//>`;
}

function Scores({ label, periods, figures }) {
  const rows = periods.map(({ month, version, answers, missing, score, unit }) => [
    monthName(month),
    html`<${State} status=${score?.status ?? (missing ? "incomplete" : "too_few")} />`,
    version,
    whole(answers),
    whole(missing),
    ...figures.map(([, write, holdsEarly]) => (score && (holdsEarly || score.status !== "incomplete") ? write(score, unit) : "–")),
  ]);
  const headings = ["Month", "State", "Version", "Answers", "Missing", ...figures.map(([heading]) => heading)];
  return rows.length > 0 && html`<${Figures} label=${label} rows=${rows} headings=${headings} />`;
}

function State({ status }) {
  const [tone, words] = STATES[status];
  return html`<span class="badge ${tone}">${words}</span>`;
}

function Notes({ month, version, unit, score, acted, drift, drift_note: driftNote }) {
  const notes = [
    score?.status === "incomplete" && score.summary,
    ...(score?.problems ?? []),
    acted && actedInWords(acted, unit),
    ...drift.map(({ column, note }) => `${quoted(column)} ${note}.`),
    driftNote,
  ].filter(Boolean);
  return notes.length > 0 && html`<div class="stack close">
    <h3>${monthName(month)}, version ${version}</h3>
    <ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>
  </div>`;
}

function actedInWords({ rows, outcome, rate, expected_rate: expected, mean, expected_mean: expectedMean }, unit) {
  const start = `You acted on ${counted(rows, "row")}`;
  if ((rate ?? mean ?? null) === null) return `${start}.`;
  if (!unit) return `${start}: ${percent(rate)} became ${quoted(outcome)}, where ${percent(expected)} were expected to without it.`;
  const written = (one) => inUnit(unit, one, Math.max(Math.abs(mean - expectedMean), Math.abs(mean) / 100));
  return `${start}: they came to ${written(mean)} on average, where ${written(expectedMean)} was expected without it.`;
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
        options=${[["", "Are not known yet"], ...(form.unit ? [["0", "Came to 0"]] : asOptions(form.classes))]} />
      <${Field} label="For answers given up to" type="date" value=${date} onValue=${setDate}
        hint="Left empty, each id's latest answer." />
      <${Field} label="Id column" value=${idColumn} onValue=${setIdColumn} hint="Left empty, it is found." />
    </div>
    <${Drop} prompt="Drop a file of outcomes here" alone job=${job} />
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
