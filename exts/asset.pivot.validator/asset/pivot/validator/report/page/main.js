// Draws the page from its address, and again whenever that or a decision changes.

import { go, view } from "./address.js";
import { groupButtons } from "./deciding.js";
import { loadDecisions, onDecision } from "./decisions.js";
import { dialog, hideDetail, redrawDecision, showDetail } from "./detail.js";
import { byId, make, page } from "./dom.js";
import { filterRows, shownRows } from "./filters.js";
import { markedPictures } from "./picture.js";
import { BATCH, drawSaving, drawSheet } from "./sheet.js";

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→" };
const state = { rows: [], limit: BATCH, filters: null, open: null };

function drawHeader() {
  document.title = page.title;
  byId("title").textContent = page.title;
  Object.assign(byId("headline"), { textContent: page.headline, className: page.tone });
  byId("notes").append(...page.notes.map((note) => make("li", {}, note)));
  byId("parts").hidden = page.parts.length === 0;
  byId("parts").firstChild.textContent = `Left out as parts of other files: ${page.parts.length}`;
  byId("parts").lastChild.append(...page.parts.map((part) => make("li", {}, part)));
  byId("tools").hidden = page.rows.length === 0;
  const hasPictures = page.rows.some((row) => row.thumbnail);
  byId("rows").classList.toggle("sheet", hasPictures);
}

function drawRows() {
  byId("group").replaceChildren(...groupButtons(state.rows));
  drawSheet(state.rows, state.limit);
}

function followAddress() {
  const parameters = view();
  const openId = parameters.get("open");
  parameters.delete("open");
  if (state.filters !== `${parameters}`) {
    Object.assign(state, { filters: `${parameters}`, rows: shownRows(), limit: BATCH });
    byId("search").value = parameters.get("search") ?? "";
    byId("sort").value = parameters.get("sort") ?? "";
    byId("filters").replaceChildren(...filterRows());
    byId("pictures").replaceChildren(...markedPictures(state.rows));
    drawRows();
  }
  state.open = page.rows.find((row) => row.id === openId);
  if (state.open) showDetail(state.open, state.rows);
  else hideDetail();
}

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, video")) return;
  const key = KEY_NAMES[event.key] ?? event.key;
  if (state.open) [...dialog.querySelectorAll("[data-key]")].find((button) => button.dataset.key === key)?.click();
  else if (key === "→" && state.rows.length) go({ open: state.rows[0].id });
  else if (key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
}

for (const [number, row] of page.rows.entries()) row.number = number + 1;
drawHeader();
loadDecisions();
onDecision(() => {
  if (state.open) redrawDecision(state.open);
  drawRows();
  drawSaving();
});
addEventListener("hashchange", followAddress);
addEventListener("keydown", pressKey);
dialog.onclose = () => state.open && !dialog.open && go({ open: "" });
byId("search").oninput = (event) => go({ search: event.target.value }, { replaces: true });
byId("sort").onchange = (event) => go({ sort: event.target.value });
byId("more").onclick = () => {
  state.limit += BATCH;
  drawRows();
};
followAddress();
drawSaving();
