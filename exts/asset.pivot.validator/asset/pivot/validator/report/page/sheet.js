// The contact sheet, drawn a batch at a time, and the bar that saves the decisions.

import { addressWith } from "./address.js";
import { decisionText } from "./deciding.js";
import { changesOf, textOf } from "./decisions.js";
import { button, byId, commandLine, make, page } from "./dom.js";
import { thumbnail } from "./picture.js";

export const BATCH = 200;

function card(row) {
  const decision = row.choices && decisionText(row.choices);
  return make(
    "a",
    { className: "card", href: addressWith({ open: row.id }), title: row.message },
    thumbnail(row),
    make("b", { className: "name" }, page.pictures.length > 0 && `${row.number} `, row.name),
    make(
      "p",
      {},
      make("b", { className: row.tone }, row.verdict),
      " ",
      make("span", { className: "warn" }, row.tags.join(", ")),
    ),
    make("p", { className: "dim message" }, row.message),
    decision && make("p", { className: "decision" }, decision),
  );
}

export function drawSheet(rows, limit) {
  const shown = rows.slice(0, limit);
  byId("rows").replaceChildren(...shown.map(card));
  byId("count").textContent = rows.length ? `Showing ${shown.length} of ${rows.length}.` : "Nothing matches.";
  byId("count").hidden = page.rows.length === 0;
  byId("more").hidden = shown.length === rows.length;
}

function download(file) {
  const href = URL.createObjectURL(new Blob([textOf(file)], { type: "application/toml" }));
  make("a", { href, download: file.path.split(/[/\\]/).pop() }).click();
  byId("next").scrollIntoView();
}

export function drawSaving() {
  const changed = page.files.filter((file) => changesOf(file).length);
  const parts = changed.flatMap((file) => [
    make("span", {}, `Decided: ${new Set(changesOf(file).map(([, key]) => key)).size}`),
    button(`Download ${file.path}`, () => download(file)),
  ]);
  byId("saving").replaceChildren(...parts);
  byId("saving").hidden = byId("next").hidden = changed.length === 0;
  byId("next").replaceChildren(
    make("h2", {}, "Apply the decisions"),
    make("p", {}, `Save the download as ${changed.map((file) => file.path).join(" and ")}. Then:`),
    ...page.next_commands.map(commandLine),
    make("p", { className: "dim" }, page.command_folder),
  );
}
