// Hooks for work that takes time and can fail.

import { get, hasEnded } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./html.js";
import { poll } from "./retry.js";

const LIST_PAUSE = 1000;

/**
 * Runs `load()` whenever the dependencies change, again until its value `isDone`, and again after a transient error.
 * The value is never one for other dependencies, but it stays in place during a `reload` or a transient error.
 */
export function useLoaded(load, dependencies, { isDone = () => true, firstPause } = {}) {
  const key = JSON.stringify(dependencies);
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    const stop = new AbortController();
    const show = (outcome) => stop.signal.aborted || setState((last) => (
      { key, value: last.key === key && outcome.error?.transient ? last.value : undefined, ...outcome }
    ));
    poll(load, { isDone, firstPause, signal: stop.signal, show }).catch((error) => show({ error }));
    return () => stop.abort();
  }, [key, round]);
  return { ...(state.key === key ? state : {}), reload: () => setRound((last) => last + 1) };
}

/** A job, kept up to date until it ends. */
export const useJob = (id) => useLoaded(() => get(["jobs", id]), [id], { isDone: hasEnded });

/** `run(work)` does something that the user asked for, unless the last thing is still being done. */
export function useAction() {
  const [state, setState] = useState({ busy: false });
  const running = useRef(false); // The state changes too late to stop a second click in the same instant.
  async function run(work) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    } finally {
      running.current = false;
    }
  }
  return { ...state, run };
}

/**
 * A list that the API gives in pages, under the name that ends its path. `more` is null after the last page.
 * It is kept up to date until every item `isSettled`.
 */
export function useList(path, options = {}, { name = path.at(-1), isSettled = () => true } = {}) {
  const [pages, setPages] = useState(1);
  const list = useLoaded(async () => {
    const items = [];
    let page;
    for (let count = 0; count < pages && page?.next !== null; count++) {
      page = await get(path, { ...options, before: page?.next });
      items.push(...page[name]);
    }
    return { items, page };
  }, [path, options], { isDone: ({ items }) => items.every(isSettled), firstPause: LIST_PAUSE });
  const more = () => {
    setPages(pages + 1);
    list.reload();
  };
  const { items, page } = list.value ?? {};
  return { ...list, value: items, page, more: page?.next == null ? null : more };
}
