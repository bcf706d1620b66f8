// A model's versions: compare, roll back, download, delete.

import { download, get, post, put, remove } from "../lib/api.js";
import { announce } from "../lib/attention.js";
import { html } from "../lib/html.js";
import { useAction, useList, useLoaded } from "../lib/loading.js";
import { link, replace } from "../lib/place.js";
import { counted, familyName, listed, methodName, moment, quoted, whole } from "../lib/words.js";
import { Card, Delete, Field, Figures, More, Pending, Problem } from "../parts/basics.js";
import { scoreList } from "../report/details.js";
import { Contest } from "./contest.js";

export const DELETED_WITH_A_MODEL = "Every version goes, with its uploads, answered files and keys.";
export const isVersionNumber = (text) => /^[1-9][0-9]{0,8}$/.test(text);
export const filesOf = ({ filename, added_to: earlier }) =>
  (earlier.length ? `${filename} and ${counted(earlier.length, "earlier file")}` : filename);

export async function putInUse(name, number) {
  await put(["models", name, "current"], { version: number });
  announce(`Version ${number} is now in use.`);
}

export function VersionsTab({ name, version, current, latest, deleted, options, to, reload }) {
  const list = useList(["models", name, "versions"]);
  if (!list.value) return html`<${Pending} ...${list} />`;
  const changed = () => {
    replace(link(["models", name, "versions"])); // Unpinned, so that every tab shows the version in use.
    list.reload();
    reload();
  };
  const erase = () => remove(["models", name]).then(() => replace(link(["models"])));
  const others = Array.from({ length: latest }, (_, i) => latest - i)
    .filter((number) => number !== version.number && !deleted.includes(number));
  const other = [Number(options.against), version.rival, current.number, others[0]].find((number) => others.includes(number));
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
  const dismiss = () => action.run(() => post(["models", name, "versions", number, "dismiss"], {}).then(onChange));
  const erase = () => remove(["models", name, "versions", number]).then(onChange);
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
        ${` From ${filesOf(version)}, ${moment(version.created)}. `}${held ?? version.contest?.summary}
      </p>
    </div>
    <div class="row">
      ${!version.current && html`<button class="small" onClick=${use}>
        ${number < current ? "Roll back to" : "Use"} version ${number}
      </button>`}
      <button class="small" aria-label="Download version ${number} as a model file" onClick=${save}>Download</button>
      ${held && html`<button class="small" aria-label="Dismiss version ${number}" onClick=${dismiss}>Dismiss</button>`}
      ${!version.current && html`<${Delete} what="version ${number}" onDelete=${erase}
        consequence="Its upload goes too, and callers that ask for this version will be refused." />`}
    </div>
    <${Problem} error=${action.error} />
  </li>`;
}

function Comparison({ name, version, against }) {
  const loaded = useLoaded(() => get(["models", name, "versions", against]), [name, against]);
  if (!loaded.value) return html`<${Pending} ...${loaded} />`;
  const pair = [version, loaded.value].sort((a, b) => a.number - b.number);
  const sameTask = pair[0].report.task === pair[1].report.task;
  const [older, newer] = pair.map(({ report }) => [
    ["Predicts", report.target],
    ["Rows", whole(report.rows)],
    ["Columns used", whole(report.columns.length)],
    ["Method", familyName(report.method === "classic" ? report.members[0].family : report.method)],
    ...(sameTask ? scoreList(report) : []),
  ]);
  const rows = older.map(([what, before], i) => {
    const after = newer[i][1];
    const cell = (text, tag = "span") => html`<${tag} class=${i ? "" : "name"}>${text}<//>`;
    return [what, cell(before), cell(after, after === before ? "span" : "strong")];
  });
  return html`
    ${pair[1].rival === pair[0].number ? html`<${Contest} version=${pair[1]} />` : html`<p>${withoutContest(...pair)}</p>`}
    <p>${["Below, each is scored on its own file.", ...columnChanges(...pair)].join(" ")}</p>
    <${Figures} label="The two versions" headings=${["Figure", ...pair.map(({ number }) => `Version ${number}`)]}
      rows=${rows} />
  `;
}

function withoutContest(older, newer) {
  return older.target === newer.target
    ? "These two were never scored on the same rows, so their figures cannot tell which is better."
    : "These versions predict different columns, so their scores cannot be compared.";
}

function columnChanges(older, newer) {
  const [before, after] = [older, newer].map(({ report }) => report.columns.map(({ name }) => name));
  const added = after.filter((name) => !before.includes(name));
  const dropped = before.filter((name) => !after.includes(name));
  return [
    added.length ? `Version ${newer.number} adds ${listed(added)}.` : "",
    dropped.length ? `Version ${newer.number} no longer uses ${listed(dropped)}.` : "",
  ];
}
