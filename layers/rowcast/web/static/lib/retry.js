// Asking again when the server is busy. Only for requests that are safe to repeat.

const BUSY = [429, 500, 502, 503, 504];
const PAUSES = [200, 600, 1800];

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function fetchPatiently(url, options) {
  for (const milliseconds of PAUSES) {
    const response = await fetch(url, options);
    if (!BUSY.includes(response.status)) return response;
    await pause(milliseconds);
  }
  return fetch(url, options);
}
