// Text to paste somewhere else.

import { html, useRef, useState } from "../lib/html.js";
import { Scroll } from "./basics.js";

/** One word for a POSIX shell, whatever the text holds. */
export const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function Copyable({ text, what }) {
  const block = useRef(null);
  const [note, setNote] = useState("");
  const copy = async () => {
    getSelection().selectAllChildren(block.current);
    try {
      await navigator.clipboard.writeText(text);
      setNote("Copied.");
    } catch {
      setNote("It is selected: press Ctrl+C or ⌘C."); // Browsers keep the clipboard from pages served over plain HTTP.
    }
  };
  return html`
    <${Scroll} label="The ${what}" kind="code"><pre ref=${block}>${text}</pre><//>
    <div class="row">
      <button onClick=${copy}>Copy the ${what}</button><span class="hint" aria-live="polite">${note}</span>
    </div>
  `;
}
