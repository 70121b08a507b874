// Which rows are shown. Each count is what a click would leave, given the other filters.

import { go, view } from "./address.js";
import { button, buttonRow, make, page } from "./dom.js";

const MOST_BUTTONS = 14;
const collator = new Intl.Collator(undefined, { numeric: true });

function searchText(row) {
  row.text ??= [row.name, row.message, ...Object.values(row.facets).flat()].join(" ").toLowerCase();
  return row.text;
}

function rowsPassing(facets) {
  const chosen = view();
  const wanted = facets.map((facet) => [facet, chosen.get(facet.toLowerCase())]).filter(([, value]) => value);
  const words = (chosen.get("search") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const hasFacets = (row) => wanted.every(([facet, value]) => row.facets[facet].includes(value));
  return page.rows.filter((row) => hasFacets(row) && words.every((word) => searchText(row).includes(word)));
}

export function shownRows() {
  const rows = rowsPassing(page.facets);
  return view().get("sort") === "name" ? rows.sort((a, b) => collator.compare(a.name, b.name)) : rows;
}

function countsOf(facet, chosen) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const row of rowsPassing(page.facets.filter((other) => other !== facet))) {
    for (const value of new Set(row.facets[facet])) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts].sort(([a], [b]) => collator.compare(a, b));
}

function filterFor(facet) {
  const name = facet.toLowerCase();
  const chosen = view().get(name);
  const counts = countsOf(facet, chosen);
  if (!chosen && counts.length === 1 && counts[0][1] === page.rows.length) return null;
  if (counts.length > MOST_BUTTONS) {
    const options = counts.map(([value, total]) => new Option(`${value} ${total}`, value, false, value === chosen));
    const onchange = (event) => go({ [name]: event.target.value });
    return buttonRow(facet, make("select", { ariaLabel: facet, onchange }, new Option("all", ""), options));
  }
  const toggles = counts.map(([value, total]) =>
    button(`${value} ${total}`, () => go({ [name]: value === chosen ? "" : value }), { isPressed: value === chosen }),
  );
  return buttonRow(facet, toggles);
}

export const filterRows = () => page.facets.map(filterFor).filter(Boolean);
