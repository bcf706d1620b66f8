// Where the user is, kept in the address's fragment so that a reload or a shared link returns there.

import { useEffect, useState } from "./html.js";

/** `link(["models", name], {version: 2})` is "#/models/NAME?version=2". Options without a value are left out. */
export function link(path, options = {}) {
  return `#/${path.map(encodeURIComponent).join("/")}${query(options)}`;
}

export function query(options) {
  const text = new URLSearchParams(Object.entries(options).filter(([, value]) => value != null)).toString();
  return text && `?${text}`;
}

export const go = (address) => location.assign(address);

/** Moves on and leaves no step for the Back button. */
export const replace = (address) => location.replace(address);

function current() {
  const [path, options] = location.hash.replace(/^#\/?/, "").split("?");
  try {
    return { path: path.split("/").map(decodeURIComponent), options: Object.fromEntries(new URLSearchParams(options)) };
  } catch {
    return { path: [path], options: {} }; // A link cut off in the middle of an escape names no page.
  }
}

export function usePlace() {
  const [place, setPlace] = useState(current);
  useEffect(() => {
    const moved = () => setPlace(current());
    addEventListener("hashchange", moved);
    moved();
    return () => removeEventListener("hashchange", moved);
  }, []);
  return place;
}
