// A model's versions: compare, roll back, download, delete.

import { download, get, put, remove } from "../lib/api.js";
import { announce } from "../lib/attention.js";
import { html } from "../lib/html.js";
import { useAction, useList, useLoaded } from "../lib/loading.js";
import { link, replace } from "../lib/place.js";
import { familyName, listed, methodName, moment, percent, quoted, whole } from "../lib/words.js";
import { Card, Delete, Field, Figures, More, Pending, Problem } from "../parts/basics.js";
import { scoreList } from "../report/details.js";

export const DELETED_WITH_A_MODEL = "Every version goes, with its uploads, answered files and keys.";
export const isVersionNumber = (text) => /^[1-9][0-9]{0,8}$/.test(text);

export async function putInUse(name, number) {
  await put(["models", name, "current"], { version: number });
  announce(`Version ${number} is now in use.`);
}

export function VersionsTab({ name, version, current, latest, options, to, reload }) {
  const list = useList(["models", name, "versions"]);
  if (!list.value) return html`<${Pending} ...${list} />`;
  const changed = () => {
    replace(link(["models", name, "versions"])); // Unpinned, so that every tab shows the version in use.
    list.reload();
    reload();
  };
  const erase = () => remove(["models", name]).then(() => replace(link(["models"])));
  const others = Array.from({ length: latest }, (_, i) => latest - i).filter((number) => number !== version.number);
  const other = [Number(options.against), current.number, others[0]].find((number) => others.includes(number));
  return html`
    <${Card} title="Versions" about="Each training makes a version. The API answers with the one in use.">
      <ul class="list">${list.value.map((one) => html`<${Version} key=${one.number} name=${name} version=${one}
        current=${current.number} onChange=${changed} />`)}</ul>
      <${More} list=${list} />
      <p class="hint">
        Download saves the model itself, as a backup or for use without this server: <code>rowcast predict</code> and
        Python's <code>rowcast.load</code> open it. For answers in a spreadsheet, use${" "}
        <a href=${to(["file"])}>the Whole file tab</a>.
      </p>
    <//>
    ${other && html`<${Card} title="Compare" about="What the newer version changed is in bold.">
      <div class="fields"><${Field} label="Compare version ${version.number} with" value=${other}
        options=${others.map((number) => [number, `Version ${number}`])}
        onValue=${(against) => replace(to(["versions"], { against }))} /></div>
      <${Comparison} name=${name} version=${version} against=${other} />
    <//>`}
    <div class="card row apart">
      <div><h2>Delete this model</h2><p class="muted small">${DELETED_WITH_A_MODEL}</p></div>
      <${Delete} what=${name} consequence=${DELETED_WITH_A_MODEL} onDelete=${erase} />
    </div>
  `;
}

function Version({ name, version, current, onChange }) {
  const { number, held } = version;
  const action = useAction();
  const use = () => action.run(() => putInUse(name, number).then(onChange));
  const save = () => action.run(() => download(["models", name, "download"], { version: number }, `${name}-v${number}.rowcast`));
  const method = methodName(version);
  return html`<li>
    <div>
      <a class="name" href=${link(["models", name], { version: number })}>Version ${number}</a>${" "}
      ${version.current && html`<span class="badge good">In use</span>`}
      ${held && html`<span class="badge warn">Waiting for you</span>`}
      <p>${version.headline}</p>
      <p class="hint">
        Predicts ${quoted(version.target)}${method && ` with ${method}`}.
        ${` From ${version.filename}, ${moment(version.created)}. `}${held}
      </p>
    </div>
    <div class="row">
      ${!version.current && html`<button class="small" onClick=${use}>
        ${number < current ? "Roll back to" : "Use"} version ${number}
      </button>`}
      <button class="small" aria-label="Download version ${number} as a model file" onClick=${save}>Download</button>
    </div>
    <${Problem} error=${action.error} />
  </li>`;
}

function Comparison({ name, version, against }) {
  const loaded = useLoaded(() => get(["models", name, "versions", against]), [name, against]);
  if (!loaded.value) return html`<${Pending} ...${loaded} />`;
  const pair = [version, loaded.value].sort((a, b) => a.number - b.number);
  const [older, newer] = pair.map(({ report }) => [
    ["Predicts", report.target],
    ["Rows", whole(report.rows)],
    ["Columns used", whole(report.columns.length)],
    ["Method", familyName(report.method === "classic" ? report.members[0].family : report.method)],
    ...scoreList(report),
  ]);
  const rows = older.map(([what, before], i) => {
    const after = newer[i][1];
    const cell = (text, tag = "span") => html`<${tag} class=${i ? "" : "name"}>${text}<//>`;
    return [what, cell(before), cell(after, after === before ? "span" : "strong")];
  });
  return html`
    <p>${inWords(...pair)}</p>
    <${Figures} label="The two versions" headings=${["Figure", ...pair.map(({ number }) => `Version ${number}`)]}
      rows=${rows} />
  `;
}

function inWords(older, newer) {
  if (older.target !== newer.target) return "These versions predict different columns, so their scores cannot be compared.";
  const [low, high] = older.metrics.accuracy_interval;
  const { accuracy } = newer.metrics;
  const judgement = accuracy > high ? "clearly better" : accuracy < low ? "clearly worse" : "within what chance would explain";
  const [before, after] = [older, newer].map(({ report }) => report.columns.map(({ name }) => name));
  const added = after.filter((name) => !before.includes(name));
  const dropped = before.filter((name) => !after.includes(name));
  return [
    `Version ${newer.number} is right on ${percent(accuracy, 1)} of rows`,
    `and version ${older.number} on ${percent(older.metrics.accuracy, 1)}: ${judgement}.`,
    added.length ? `It adds ${listed(added)}.` : "",
    dropped.length ? `It no longer uses ${listed(dropped)}.` : "",
  ].join(" ");
}
