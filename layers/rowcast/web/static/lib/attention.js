// Keeping the place of someone who uses a keyboard or a screen reader.

import { html, useLayoutEffect } from "./html.js";
import { keep, useKept } from "./kept.js";

const PLACES = "li, section, main";

/** Says something that the page shows only by changing. */
export const announce = (text) => keep("announcement", text);

export function Announcer() {
  const [text] = useKept("announcement", "");
  return html`<p class="unseen" aria-live="polite">${text}</p>`;
}

/** When the focused control is removed or disabled, the focus moves to the nearest place around it that is left. */
export function useSteadyFocus() {
  useLayoutEffect(() => {
    let path = [];
    const note = (event) => (path = event.composedPath().filter((node) => node instanceof Element));
    const observer = new MutationObserver(() => {
      const [control, ...around] = path;
      if (!control || (control.isConnected && !control.disabled)) return;
      if (![control, document.body].includes(document.activeElement)) return;
      const place = around.find((node) => node.isConnected && node.matches(PLACES)) ?? document.querySelector("main");
      place.tabIndex = -1;
      place.focus({ preventScroll: true });
    });
    addEventListener("focusin", note);
    observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
    return () => {
      removeEventListener("focusin", note);
      observer.disconnect();
    };
  }, []);
}
