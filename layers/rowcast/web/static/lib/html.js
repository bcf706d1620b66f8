// Preact, with templates in place of JSX. Whatever is put into a template is text, never markup.

import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export const html = htm.bind(h);
export { h, render } from "../vendor/preact.js";
export { useEffect, useErrorBoundary, useId, useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
