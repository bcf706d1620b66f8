// The answer for one row: its class and every class's chance, or its amount and range; and what pushed it.

import { html } from "../lib/html.js";
import { inUnit, listed, percent, quoted } from "../lib/words.js";
import { Warnings } from "../parts/basics.js";
import { Bars } from "../parts/charts.js";
import { MarkedText } from "./text.js";

const CLASSES_SHOWN = 12;
const LEAST_EFFECT = 0.0005;

export function Chances({ prediction, form, rule }) {
  const { label, probabilities, flag, review, likeliest } = prediction;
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
    <${Unusual} ...${prediction} />
  `;
}

/** No more exactly than the range allows. */
const writerFor = (unit, { low, high }) => (amount) => inUnit(unit, amount, (high - low) / 2);

export function Amount({ prediction, form }) {
  const { value, low, high } = prediction;
  const written = writerFor(form.unit, prediction);
  return html`
    <div><p class="hint">The answer for ${quoted(form.target)}</p>${" "}<p class="label">${written(value)}</p>${" "}</div>
    <p>Nine cases in ten like this one lie between <strong>${written(low)}</strong> and <strong>${written(high)}</strong>.</p>
    <${Unusual} ...${prediction} />
  `;
}

function Unusual({ unusual = [] }) {
  return html`<${Warnings} title="Unlike anything in training"
    warnings=${unusual.map(({ column, value, note }) => `${column}${value ? `: ${quoted(value)}` : ""} ${note}.`)} />`;
}

export function Reasons({ prediction, row, rule, unit }) {
  const sizeOf = unit ? writerFor(unit, prediction) : inPoints;
  const moved = unit ? "the answer" : `the chance of ${quoted(rule.positive ?? prediction.label)}`;
  return html`<div class="stack close">
    <h3>${prediction.flag ? "Why it is flagged" : "What pushed it"}</h3>
    <ul class="reasons">${prediction.reasons.map(({ column, value, effect, words }) => html`<li>
      <span>${column} ${words ? "has" : "is"} <strong>${value || "blank"}</strong></span> <${Push} effect=${effect} size=${sizeOf(Math.abs(effect))} />
      ${words && html`<${MarkedText} text=${row[column]} words=${words} />`}
    </li>`)}</ul>
    <p class="hint">
      How far each moves ${moved}, beside an ordinary value in its column.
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

const inPoints = (effect) => effect >= LEAST_EFFECT && `${(100 * effect).toFixed(effect < 0.015 ? 1 : 0)} points`;

function Push({ effect, size }) {
  if (!/[1-9]/.test(size)) return html`<span class="push muted">no effect</span>`;
  return html`<span class="push ${effect > 0 ? "right" : "wrong"}">
    <i aria-hidden="true">${effect > 0 ? "▲" : "▼"}</i>${effect > 0 ? "+" : "−"}${size}
  </span>`;
}
