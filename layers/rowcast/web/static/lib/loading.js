// Hooks for work that takes time and can fail.

import { get, startJob } from "./api.js";
import { useLayoutEffect, useState } from "./html.js";

/**
 * Runs `load(signal, show)` whenever the dependencies change; `show` publishes a value before the last.
 * The value is never one for other dependencies, but it stays in place during a `reload`.
 */
export function useLoaded(load, dependencies) {
  const key = JSON.stringify(dependencies);
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  useLayoutEffect(() => {
    const stop = new AbortController();
    const settle = (outcome) => stop.signal.aborted || setState({ key, ...outcome });
    const show = (value) => settle({ value });
    load(stop.signal, show).then(show, (error) => settle({ error }));
    return () => stop.abort();
  }, [key, round]);
  return { ...(state.key === key ? state : {}), reload: () => setRound((last) => last + 1) };
}

/** `run(work)` does something that the user asked for, unless the last thing is still being done. */
export function useAction() {
  const [state, setState] = useState({ busy: false });
  async function run(work) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run };
}

/** A list that the API gives in pages, under the name that ends its path. `more` is null after the last page. */
export function useList(path, options = {}) {
  const [pages, setPages] = useState(1);
  const list = useLoaded(async () => {
    const items = [];
    let next;
    for (let page = 0; page < pages && next !== null; page++) {
      const answer = await get(path, { ...options, before: next });
      items.push(...answer[path.at(-1)]);
      next = answer.next;
    }
    return { items, next };
  }, [path, options]);
  const more = () => {
    setPages(pages + 1);
    list.reload();
  };
  return { ...list, value: list.value?.items, more: list.value?.next == null ? null : more };
}

/** `send(file)` starts a job at `path` and hands it to `onJob`. `sending` is {name, share} meanwhile. */
export function useUpload(path, optionsFor, onJob) {
  const action = useAction();
  const [sending, setSending] = useState(null);
  const send = (file) => action.run(async () => {
    const progress = (share) => setSending({ name: file.name, share });
    progress(0);
    onJob(await startJob(path, optionsFor(file), file, progress));
  });
  return { ...action, send, sending: action.busy ? sending : null };
}
