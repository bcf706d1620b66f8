// Sections of the report as the server words and draws them, which the page to hand over has too.

import { h, html } from "../lib/html.js";
import { Card, Figures } from "../parts/basics.js";

/** A string stays text, so nothing here is ever read as markup. */
const node = (one) => (typeof one === "string" ? one : h(one.tag, one.attributes, one.children.map(node)));

export const Paragraphs = ({ texts, kind }) => texts.map((text) => html`<p class=${kind}>${text}</p>`);

export function Charts({ charts }) {
  return charts.length > 0 && html`<div class="charts">${charts.map(({ title, svg, caption }) => html`
    <figure>
      ${title && html`<h3>${title}</h3>`}${node(svg)}${caption && html`<figcaption class="hint">${caption}</figcaption>`}
    </figure>
  `)}</div>`;
}

export function SectionBody({ section: { title, text, charts, figures, notes } }) {
  return html`
    ${text.length > 0 && html`<div class="stack close"><${Paragraphs} texts=${text} /></div>`}
    <${Charts} charts=${charts} />
    ${figures && html`<${Figures} label=${title} ...${figures} />`}
    ${notes.length > 0 && html`<p class="hint">${notes.join(" ")}</p>`}
  `;
}

export function Section({ section }) {
  return section && html`<${Card} title=${section.title}><${SectionBody} section=${section} /><//>`;
}
