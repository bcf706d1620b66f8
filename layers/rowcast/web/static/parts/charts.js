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

export function Split({ parts }) {
  return html`<figure>
    <div class="split" aria-hidden="true">
      ${parts.map(({ tone, size }) => html`<span class=${tone} hidden=${!size} style=${{ flexGrow: 1000 * size }} />`)}
    </div>
    <${Legend} parts=${parts} />
  </figure>`;
}

function Legend({ parts }) {
  return html`<ul class="legend">
    ${parts.map(({ tone, label }) => html`<li><span class="swatch ${tone}" />${label}</li>`)}
  </ul>`;
}

/** A rising curve through [x, y] shares, beside the diagonal that chance would give, with one point marked. */
export function Gains({ points, marked, across, up, description }) {
  const x = (share) => 44 + 306 * share;
  const y = (share) => 176 - 148 * share;
  const line = [[0, 0], ...points, [1, 1]].map(([a, b]) => `${x(a)},${y(b)}`).join(" ");
  const [markX, markY] = [x(marked[0]), y(marked[1])];
  return html`<svg class="curve" viewBox="0 0 370 216" role="img" aria-label=${description}>
    ${[0, 0.5, 1].map((share) => html`
      <line class="grid" x1=${x(0)} x2=${x(1)} y1=${y(share)} y2=${y(share)} />
      <text x=${x(0) - 8} y=${y(share) + 4} text-anchor="end">${100 * share}%</text>
      <text x=${x(share)} y=${y(0) + 17} text-anchor="middle">${100 * share}%</text>
    `)}
    <text x="4" y="12">${up}</text>
    <text x=${x(0.5)} y="212" text-anchor="middle">${across}</text>
    <polygon class="area" points=${line} />
    <line class="chance" x1=${x(0)} y1=${y(0)} x2=${x(1)} y2=${y(1)} />
    <text x=${x(0.6)} y=${y(0.5) + 14}>picking at random</text>
    <polyline class="line" points=${line} />
    <polyline class="guide" points="${x(0)},${markY} ${markX},${markY} ${markX},${y(0)}" />
    <circle cx=${markX} cy=${markY} r="6" />
  </svg>`;
}

/** Big figures, from [figure, caption] pairs; a pair that is false or null is skipped. */
export function Tiles({ tiles }) {
  return html`<dl class="tiles">
    ${tiles.filter(Boolean).map(([figure, caption]) => html`<div><dt>${caption}</dt><dd>${figure}</dd></div>`)}
  </dl>`;
}
