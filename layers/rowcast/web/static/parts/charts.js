// The pictures. A part is {tone, size, label}; charts.css gives the tones their colours.

import { html, useState } from "../lib/html.js";
import { whole } from "../lib/words.js";

const LONGEST_NAME_BESIDE = 24;

/** Each bar is {name, share, figure, tone?}, and a share of `full` fills the track. Past `most`, they are asked for. */
export function Bars({ bars, full = 1, most = Infinity }) {
  const [all, setAll] = useState(false);
  const shown = all ? bars : bars.slice(0, most);
  return html`
    <ul class="bars ${shown.some(({ name }) => name.length > LONGEST_NAME_BESIDE) ? "long" : ""}">
      ${shown.map(({ name, share, figure, tone = "right" }) => html`<li>
        <span class="name">${name}</span>${" "}
        <span class="track"><span class="fill ${tone}" style=${{ width: `${(100 * share) / (full || 1)}%` }} /></span>
        <span class="figure">${figure}</span>${" "}
      </li>`)}
    </ul>
    ${bars.length > most && html`<div><button class="small" aria-expanded=${all} onClick=${() => setAll(!all)}>
      ${all ? `Show the top ${most}` : `Show ${whole(bars.length - most)} more`}
    </button></div>`}
  `;
}

/** A hundred dots, shared out among parts whose sizes add up to 100. */
export function Hundred({ parts }) {
  const tones = parts.flatMap(({ tone, size }) => Array(size).fill(tone));
  return html`<figure>
    <div class="hundred" aria-hidden="true">${tones.map((tone) => html`<i class=${tone} />`)}</div>
    <${Legend} parts=${parts.filter(({ size }) => size)} />
  </figure>`;
}

function Legend({ parts }) {
  return html`<ul class="legend">
    ${parts.map(({ tone, label }) => html`<li><span class="swatch ${tone}" />${label}</li>`)}
  </ul>`;
}

/** Big figures, from [figure, caption] pairs; a pair that is false or null is skipped. */
export function Tiles({ tiles }) {
  return html`<dl class="tiles">
    ${tiles.filter(Boolean).map(([figure, caption]) => html`<div><dt>${caption}</dt><dd>${figure}</dd></div>`)}
  </dl>`;
}
