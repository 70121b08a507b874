// One row in full, in a dialog.

import { go } from "./address.js";
import { rowButtons } from "./deciding.js";
import { button, byId, commandLine, make, page, url } from "./dom.js";
import { markId, thumbnail } from "./picture.js";

export const dialog = byId("detail");

function videosOf(row) {
  if (!row.videos) return null;
  const videos = Object.entries(row.videos).map(([title, file]) => {
    const video = make("video", { src: url(file), title, autoplay: true, loop: true, muted: true, controls: true });
    video.onerror = () =>
      video.replaceWith(make("p", { className: "warn" }, `${file} is missing, or cannot be played.`));
    return video;
  });
  return videos.length
    ? make("div", { className: "videos" }, videos)
    : make("p", { className: "dim" }, page.without_videos);
}

function showOnPicture(row) {
  const findMark = () => page.pictures.map((_, number) => byId(markId(number, row))).find(Boolean);
  const show = () => {
    go({ open: "" });
    findMark().scrollIntoView({ block: "center" });
    findMark().focus();
  };
  return findMark() && button("Show on the picture", show, { key: "p" });
}

/** The part that changes with each decision. The videos play on meanwhile. */
function decisionPart(row) {
  const buttons = row.choices && make("div", {}, rowButtons(row.choices));
  return make("div", { className: "top", id: "deciding" }, thumbnail(row, { showsAllSpots: true }), buttons);
}

export function redrawDecision(row) {
  byId("deciding").replaceWith(decisionPart(row));
}

/** `rows` are those that Next and Previous step through. */
export function showDetail(row, rows) {
  const number = rows.indexOf(row);
  const step = (label, key, other) =>
    button(label, () => go({ open: other.id }, { replaces: true }), { key, disabled: !other });
  const steps = make(
    "div",
    { className: "buttons" },
    step("Previous", "←", rows[number - 1]),
    step("Next", "→", rows[number + 1]),
    showOnPicture(row),
    button("Close", () => go({ open: "" }), { key: "Esc" }),
    number >= 0 && make("span", { className: "dim" }, `${number + 1} of ${rows.length}`),
  );
  const facts = row.facts.flatMap(({ label, text, tone }) => [
    make("dt", { className: tone }, label),
    make("dd", {}, text),
  ]);
  const parts = [
    steps,
    make("h2", { id: "name" }, make("span", { className: row.tone }, row.verdict), " ", row.name),
    make("p", {}, row.message),
    decisionPart(row),
    videosOf(row),
    make("dl", {}, facts),
    row.command && commandLine(row.command),
    row.command && make("p", { className: "dim" }, page.command_folder),
  ];
  dialog.replaceChildren(...parts.filter(Boolean));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

export function hideDetail() {
  dialog.close();
  dialog.replaceChildren();
}
