// The answer for one row: its class, every class's chance, and what pushed it.

import { html } from "../lib/html.js";
import { listed, percent, quoted } from "../lib/words.js";
import { Warnings } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";
import { MarkedText } from "./text.js";

const CLASSES_SHOWN = 12;
const LEAST_EFFECT = 0.0005;

export function Chances({ prediction, form, rule }) {
  const { label, probabilities, flag, review, likeliest, unusual = [] } = prediction;
  const bars = Object.entries(probabilities)
    .sort((a, b) => b[1] - a[1])
    .map(([name, share]) => ({ name, share, figure: percent(share), tone: name === label ? "right" : "rest" }));
  const others = bars.slice(CLASSES_SHOWN);
  return html`
    <div><p class="hint">The answer for ${quoted(form.target)}</p>${" "}<p class="label">${label}</p>${" "}</div>
    <${Bars} bars=${bars.slice(0, CLASSES_SHOWN)} />
    ${others.length > 0 && html`<details><summary>Less likely outcomes</summary><${Bars} bars=${others} /></details>`}
    ${flag !== undefined && html`<p class="small">
      <span class="badge ${flag ? "warn" : ""}">${flag ? "Flagged" : "Not flagged"}</span>
      ${` The chance of ${quoted(rule.positive)} ${flag ? "reaches" : "is below"} the cut-off.`}
    </p>`}
    ${review && html`<p class="small">
      <span class="badge warn">For review</span>${` A person should decide. The likeliest are ${listed(likeliest)}.`}
    </p>`}
    <${Warnings} title="Unlike anything in training"
      warnings=${unusual.map(({ column, value, note }) => `${column}: ${quoted(value)} ${note}.`)} />
  `;
}

export function Reasons({ prediction, row, rule }) {
  return html`<div class="stack close">
    <h3>${prediction.flag ? "Why it is flagged" : "What pushed it"}</h3>
    <ul class="reasons">${prediction.reasons.map(({ column, value, effect, words }) => html`<li>
      <span>${column} ${words ? "has" : "is"} <strong>${value || "blank"}</strong></span> <${Push} effect=${effect} />
      ${words && html`<${MarkedText} text=${row[column]} words=${words} />`}
    </li>`)}</ul>
    <p class="hint">
      How far each moves the chance of ${quoted(rule.positive ?? prediction.label)}, beside an ordinary value in its column.
    </p>
  </div>`;
}

/** `ask(fixed)` asks again, with these columns never to be changed. */
export function WhatIf({ prediction: { what_if: found }, fixed, ask }) {
  return found && html`<div class="stack close">
    <h3>What would lift the flag</h3>
    <ul class="reasons">${found.changes.map(({ column, value, to }) => html`<li>
      <span>${column} at <strong>${to}</strong>, not ${value}</span>
      <button class="small quiet" aria-label="Cannot change: ${column}" onClick=${() => ask([...fixed, column])}>Cannot change</button>
    </li>`)}</ul>
    <p class="hint">
      ${found.changes.length ? `The chance would then be ${percent(Math.floor(1000 * found.probability) / 1000, 1)}.` : "No small change would."}
      ${fixed.length > 0 && ` Kept as given: ${listed(fixed)}.`}
    </p>
    ${fixed.length > 0 && html`<div><button class="small" onClick=${() => ask([])}>Let them change</button></div>`}
  </div>`;
}

function Push({ effect }) {
  const size = Math.abs(100 * effect);
  if (Math.abs(effect) < LEAST_EFFECT) return html`<span class="push muted">no effect</span>`;
  return html`<span class="push ${effect > 0 ? "right" : "wrong"}">
    <i aria-hidden="true">${effect > 0 ? "▲" : "▼"}</i>${effect > 0 ? "+" : "−"}${size.toFixed(size < 1.5 ? 1 : 0)} points
  </span>`;
}
