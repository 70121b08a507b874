// What has been decided on this page: whole entries of the settings files, kept in the browser until they are in use.

import { page } from "./dom.js";
import { withEntries } from "./toml.js";

const STORAGE_KEY = `pivot-validator:${location.pathname}`;
const changes = new Map(); // by the JSON of [file's path, table, key]
const listeners = [];

const slot = (choices, table) => JSON.stringify([page.files[choices.file].path, table, choices.key]);
const canonical = (value) => JSON.stringify(value?.constructor === Object ? Object.entries(value).sort() : value);

function inUse(name) {
  const [path, table, key] = JSON.parse(name);
  const entries = page.files.find((file) => file.path === path)?.entries[table] ?? {};
  return Object.hasOwn(entries, key) ? entries[key] : null;
}

function put(name, value) {
  if (canonical(value) === canonical(inUse(name))) changes.delete(name);
  else changes.set(name, value);
}

/** A row's own entry in a table, or null. */
export function entry(choices, table) {
  const name = slot(choices, table);
  return changes.has(name) ? changes.get(name) : inUse(name);
}

export function setEntry(choices, table, value) {
  const isEmpty = value === null || (typeof value === "object" && Object.keys(value).length === 0);
  put(slot(choices, table), isEmpty ? null : value);
}

export function takeBack(choices) {
  for (const table of Object.keys(page.files[choices.file].entries)) changes.delete(slot(choices, table));
}

/** Make some changes, store them and redraw. */
export function decide(change) {
  change();
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...changes]));
  } catch {
    history.replaceState([...changes], ""); // this too survives a reload
  }
  for (const listener of listeners) listener();
}

export function onDecision(listener) {
  listeners.push(listener);
}

export function loadDecisions() {
  let stored = history.state;
  try {
    stored ??= JSON.parse(localStorage.getItem(STORAGE_KEY));
  } catch {
    // The browser keeps no storage for this page.
  }
  for (const [name, value] of stored ?? []) put(name, value);
  decide(() => {}); // those that the file now holds are forgotten
}

export function changesOf(file) {
  const all = [...changes].map(([name, value]) => [...JSON.parse(name), value]);
  return all.filter(([path]) => path === file.path).map((change) => change.slice(1));
}

export const textOf = (file) => withEntries(file.lines, changesOf(file));
