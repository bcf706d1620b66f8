// State that outlasts the component showing it, so that nothing is lost on changing tabs. It lasts until a reload.

import { useLayoutEffect, useState } from "./html.js";

const values = new Map();
const changes = new EventTarget();

export const kept = (key) => values.get(key);

/** A function in place of the value is given the last one. Undefined goes back to the initial value. */
export function keep(key, value, initial) {
  values.set(key, typeof value === "function" ? value(kept(key) ?? initial) : value);
  changes.dispatchEvent(new Event(key));
}

/** Like `useState`, but shared by whatever names the same key, now or later. */
export function useKept(key, initial) {
  const [, redraw] = useState();
  useLayoutEffect(() => {
    const changed = () => redraw({});
    changes.addEventListener(key, changed);
    return () => changes.removeEventListener(key, changed);
  }, [key]);
  return [kept(key) ?? initial, (value) => keep(key, value, initial)];
}
