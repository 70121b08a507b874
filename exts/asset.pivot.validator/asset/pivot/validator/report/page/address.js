// The address holds the filters and the open row, so that links, reload and Back work.

export const view = () => new URLSearchParams(location.hash.slice(1));

/** The address with these parameters changed. An empty value removes one. */
export function addressWith(changes) {
  const parameters = view();
  for (const [name, value] of Object.entries(changes)) {
    if (value) parameters.set(name, value);
    else parameters.delete(name);
  }
  return `#${parameters}`;
}

/** Typing and stepping through rows replace the entry in the history, so that Back is not spent on them. */
export function go(changes, { replaces = false } = {}) {
  history[replaces ? "replaceState" : "pushState"](history.state, "", addressWith(changes));
  dispatchEvent(new Event("hashchange"));
}
