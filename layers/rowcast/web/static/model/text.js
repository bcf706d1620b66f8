// Free text in the form: its box, and the text again with the words that mattered marked.

import { html } from "../lib/html.js";
import { Field } from "../parts/basics.js";

const USUALLY_FILLED = 0.9;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const LETTER = "[\\p{sc=Latin}\\p{sc=Greek}\\p{sc=Cyrillic}\\p{sc=Arabic}\\p{sc=Hebrew}\\p{N}_]";

/** Whether the form should ask for this field before it answers: a text that leads the model, with no other typed. */
export const needsText = (fields, values, index) => index === 0 && fields[0].kind === "text"
  && fields[0].filled > USUALLY_FILLED && fields.every(({ kind }, i) => kind !== "text" || !values[i].trim());

export const TextBox = ({ needed, ...shared }) =>
  html`<${Field} tag="textarea" rows="6" placeholder="Type or paste a text" required=${needed} ...${shared} />`;

export function MarkedText({ text, words }) {
  const patterns = words.map((word) => {
    const plain = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll("'", "['’]");
    return /^[\p{L}\p{N}]/u.test(word) && !UNSPACED.test(word) ? `(?<!${LETTER})${plain}(?!${LETTER})` : plain;
  });
  const pieces = text.normalize("NFKC").split(new RegExp(`(${patterns.join("|")})`, "iu"));
  return html`<p class="marked" tabindex="0">${pieces.map((piece, i) => (i % 2 ? html`<mark>${piece}</mark>` : piece))}</p>`;
}
