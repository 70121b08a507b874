// Pictures with marks: a row's thumbnail with its decision, and the large ones whose marks lead to rows.

import { addressWith } from "./address.js";
import { entry } from "./decisions.js";
import { make, page, url } from "./dom.js";

const MOST_NAMES = 40;
const at = (u, v) => `left: ${100 * u}%; top: ${100 * v}%`;

/** The part of a decided turn that the asset has not had yet. */
export function pendingTurn(choices) {
  const turn = entry(choices, "fixes")?.turn ?? "";
  const had = choices.had_turn ?? "";
  return turn.startsWith(had) ? turn.slice(had.length).replace(/^,/, "") : turn;
}

function turnedView(choices) {
  const number = choices.turns.indexOf(pendingTurn(choices));
  if (number < 0 || !choices.turned) return null;
  const view = make("div", { className: "turned" });
  const total = choices.turns.length;
  view.style.background = `url("${url(choices.turned)}") ${(100 * number) / (total - 1)}% 0 / ${100 * total}% 100%`;
  return view;
}

function spotMarks(choices, showsAll) {
  const target = entry(choices, "fixes")?.to;
  return choices.spots.map((spot, number) => {
    const isChosen = spot.target === target;
    if (!spot.at || !(isChosen || showsAll)) return null;
    return make("span", { className: isChosen ? "spot chosen" : "spot", style: at(...spot.at) }, `${number + 1}`);
  });
}

export function thumbnail(row, { showsAllSpots = false } = {}) {
  if (!row.thumbnail) return null;
  const image = make("img", { src: url(row.thumbnail), loading: "lazy", alt: "" });
  image.onerror = () => image.parentNode.replaceWith(make("p", { className: "dim" }, "Its picture is missing."));
  const marks = row.choices ? (turnedView(row.choices) ?? spotMarks(row.choices, showsAllSpots)) : null;
  return make("div", { className: "frame" }, image, marks);
}

export const markId = (pictureNumber, row) => `mark-${pictureNumber}-${row.number}`;

export function markedPictures(rows) {
  const bySubject = new Map();
  for (const row of rows) for (const subject of row.subjects) if (!bySubject.has(subject)) bySubject.set(subject, row);
  return page.pictures.map((picture, pictureNumber) => {
    const named = new Set();
    const marks = picture.marks.map(({ subject, u, v }) => {
      const row = bySubject.get(subject);
      if (!row) return null;
      const properties = { className: `mark ${row.tone}`, href: addressWith({ open: row.id }), title: row.name };
      const mark = make("a", { ...properties, style: at(u, v), tabIndex: -1 }, `${row.number}`);
      if (!named.has(row)) mark.id = markId(pictureNumber, row);
      named.add(row);
      return mark;
    });
    const inOrder = [...named].sort((a, b) => a.number - b.number);
    const names = inOrder.map((row) =>
      make("a", { className: row.tone, href: addressWith({ open: row.id }) }, `${row.number} ${row.name}`),
    );
    const image = make("img", { src: url(picture.file), alt: picture.title });
    const caption = make("figcaption", {}, make("p", {}, picture.title), names.length <= MOST_NAMES ? names : null);
    return make("figure", {}, make("div", { className: "frame" }, image, marks), caption);
  });
}
