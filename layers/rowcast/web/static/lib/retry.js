// Asking again when the server is busy or away. Only for requests that are safe to repeat.

export const BUSY = [429, 500, 502, 503, 504];
const PAUSES = [200, 600, 1800];
const LONGEST_PAUSE = 2000;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function fetchPatiently(url, options) {
  for (const milliseconds of PAUSES) {
    const response = await fetch(url, options);
    if (!BUSY.includes(response.status)) return response;
    await pause(milliseconds);
  }
  return fetch(url, options);
}

/**
 * Calls `load` until its value `isDone`, and returns that value. It asks often at first, as most jobs are short.
 * `show` hears of each {value} on the way, and of each {error} that may pass; any other error is thrown.
 */
export async function poll(load, { isDone, signal, show, firstPause = 80 }) {
  const started = performance.now();
  while (!signal?.aborted) {
    try {
      const value = await load();
      show?.({ value });
      if (isDone(value)) return value;
      await pause(Math.min(LONGEST_PAUSE, firstPause + (performance.now() - started) / 40));
    } catch (error) {
      if (!error.transient) throw error;
      show?.({ error });
      await pause(LONGEST_PAUSE);
    }
  }
}
