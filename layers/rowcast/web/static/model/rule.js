// The model's decision rule: where to flag a row, what acting costs, and which rows a person should decide.
//
// An edit is only previewed until it is saved, as other programs may rely on the answers.

import { get, post, put } from "../lib/api.js";
import { html, useEffect, useRef, useState } from "../lib/html.js";
import { useKept } from "../lib/kept.js";
import { useAction, useLoaded } from "../lib/loading.js";
import { SETTING_LABELS } from "../lib/sentences.js";
import { finePercent, percent } from "../lib/words.js";
import { Card, Field, Folded, Problem } from "../parts/basics.js";
import { Charts, Paragraphs, SectionBody } from "../report/sections.js";

const TYPING_MS = 120;
const FIRST_CONFIDENCE = 0.8;
const PERCENTAGES = ["cutoff", "success_rate"];
const NO_RULE = { cutoff: null, cost: null, gain: null, success_rate: null };

/** The rule in use. It may be changed elsewhere, so it is asked for again whenever the user comes back to the page. */
export function useRule(name, version) {
  const loaded = useLoaded(() => get(["models", name, "rule"], { version: version.number }), [version.job]);
  useEffect(() => {
    const again = () => document.hidden || loaded.reload();
    addEventListener("focus", again);
    document.addEventListener("visibilitychange", again);
    return () => {
      removeEventListener("focus", again);
      document.removeEventListener("visibilitychange", again);
    };
  }, []);
  return loaded;
}

/** `edits` are the terms that the user has touched, as typed. `shown` is the last view that has arrived for them. */
function useEdits(key, { name, inUse, reload }) {
  const [edits, setEdits] = useKept(key, {});
  const terms = Object.fromEntries(Object.entries(edits).map(([term, text]) => (
    [term, text === "" ? null : Number((text / (PERCENTAGES.includes(term) ? 100 : 1)).toPrecision(15))]
  )));
  const [settled, setSettled] = useState(terms);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(terms), TYPING_MS);
    return () => clearTimeout(timer);
  }, [edits]);
  const edited = Object.keys(edits).length > 0;
  const ask = async () => Object.keys(settled).length > 0 &&
    post(["models", name, "rule", "preview"], { ...settled, version: inUse.version });
  const preview = useLoaded(ask, [settled, inUse.rule]);
  const last = useRef(inUse);
  last.current = edited ? preview.value || last.current : inUse;
  const action = useAction();
  const send = (changes) => action.run(async () => {
    await put(["models", name, "rule"], { ...changes, version: inUse.version });
    setEdits({});
    reload();
  });
  const isCurrent = JSON.stringify(settled) === JSON.stringify(terms);
  const pending = edited && !(isCurrent && preview.value?.in_use);
  const doubt = edited && isCurrent && preview.error;
  return { edits, setEdits, terms, shown: last.current, pending, doubt, send, error: action.error };
}

function Status({ pending, doubt, otherwise }) {
  return html`<span class="hint" aria-live="polite">${doubt ? doubt.message : pending ? "Not in use yet." : otherwise}</span>`;
}

const asPercentage = (share) => (share == null ? "" : Number((100 * share).toPrecision(4)));

/** For a model that flags nothing yet, it is folded away. */
export function Flagging({ version, ...shared }) {
  const { inUse } = shared;
  const { edits, setEdits, terms, shown, pending, doubt, send, error } = useEdits(`rule ${version.job}`, shared);
  const { spare_ranking: spare, ranking, classes } = version.report;
  if (!ranking && classes.length !== 2) return null;
  const { rule, sections: { rule: section } } = shown;
  const cutoff = terms.cutoff ?? rule.cutoff;
  const curve = (spare ?? ranking)?.curve.filter((one, i, all) => one.flagged > (all[i - 1]?.flagged ?? 0)) ?? [];
  const distances = curve.map((one) => Math.abs(one.cutoff - (cutoff ?? 1)));
  const money = (term, hint, value, more) => html`<${Field} type="number" min="0" step="any" label=${SETTING_LABELS[term]}
    hint=${hint} value=${edits[term] ?? value ?? ""} ...${more}
    onValue=${(text) => setEdits(({ cutoff: _, ...others }) => ({ ...others, [term]: text }))} />`;
  const setCutoff = (text) => setEdits((others) => ({ ...others, cutoff: text }));
  const isSet = inUse.rule.set_by === "user" || inUse.rule.gain != null;
  const serves = version.current ? "the form, whole files, the API and downloads" : `version ${version.number}`;
  const body = html`<div class="pair apart">
    <form class="stack" onSubmit=${(event) => (event.preventDefault(), pending && send(terms))}>
      <div class="stack close" aria-live="polite">
        <${Paragraphs} texts=${section?.text.slice(0, 1) ?? ["No row is flagged. Give the costs, or a cut-off."]} />
      </div>
      ${curve.length > 1 && html`<${Field} type="range" min="0" max=${curve.length - 1}
        value=${distances.indexOf(Math.min(...distances))} hint="Move right to flag more rows."
        label=${cutoff == null ? "Cut-off: flag no row" : `Cut-off: flag from a chance of ${finePercent(cutoff, 1)}`}
        aria-valuetext=${cutoff == null ? "No row" : finePercent(cutoff, 1)}
        onValue=${(position) => setCutoff(asPercentage(curve[position].cutoff))} />`}
      <div class="fields">
        ${money("cost", "For each flagged row.", inUse.rule.cost)}
        ${money("gain", "Before the cost.", inUse.rule.gain)}
        ${money("success_rate", "In % of true cases.", inUse.rule.success_rate < 1 ? asPercentage(inUse.rule.success_rate) : "",
          { max: 100, placeholder: 100 })}
        <${Field} type="number" min="0" max="100" step="any" label=${SETTING_LABELS.cutoff} hint="In %. Blank works it out."
          value=${edits.cutoff ?? (rule.set_by === "user" ? asPercentage(rule.cutoff) : "")}
          placeholder=${asPercentage(rule.cutoff)} onValue=${setCutoff} />
      </div>
      <div class="row">
        <button aria-disabled=${!pending}>${"cost" in edits || "gain" in edits ? "Use these costs" : "Use this cut-off"}</button>
        ${pending && html`<button type="button" class="quiet" onClick=${() => setEdits({})}>Undo</button>`}
        ${!pending && isSet && html`<button type="button" class="quiet" onClick=${() => send(NO_RULE)}>Reset</button>`}
        <${Status} pending=${pending} doubt=${doubt} otherwise=${section && `In use by ${serves}.`} />
      </div>
      <${Problem} error=${error} />
    </form>
    ${section && html`<div class="stack close">
      <${Charts} charts=${section.charts} />
      <${Paragraphs} texts=${[...section.text.slice(1), ...section.notes]} kind="small" />
    </div>`}
  </div>`;
  if (inUse.sections.rule && inUse.rule.cutoff != null || isSet) return html`<${Card} title="Which rows to flag">${body}<//>`;
  return html`<div class="card"><${Folded} summary="Decide which rows to act on">${body}<//></div>`;
}

export function Reviewing({ version, ...shared }) {
  const { edits, setEdits, shown, pending, send, error } = useEdits(`review ${version.job}`, shared);
  const saved = shared.inUse.rule.review_below;
  const confidence = Number(edits.review_below ?? saved ?? FIRST_CONFIDENCE);
  const canSave = pending || saved == null;
  const section = shown.sections.review;
  return section && html`<${Card} title=${section.title}>
    <${Field} type="range" min="0" max="0.99" step="0.01" value=${confidence} aria-valuetext=${percent(confidence)}
      label="Send answers that are under ${percent(confidence)} sure to a person"
      onValue=${(text) => setEdits({ review_below: text })} />
    <div class="row">
      <button aria-disabled=${!canSave} onClick=${() => canSave && send({ review_below: confidence })}>Use this for review</button>
      ${saved != null && html`<button class="quiet" onClick=${() => send({ review_below: null })}>Stop reviewing</button>`}
      <${Status} pending=${pending} otherwise=${saved != null && "Answers are marked for review."} />
    </div>
    <${Problem} error=${error} />
    <${SectionBody} section=${section} />
  <//>`;
}
