// The decisions that can be made, for one row or for a group, and their buttons.

import { decide, entry, setEntry, takeBack } from "./decisions.js";
import { button, buttonRow, make } from "./dom.js";
import { pendingTurn } from "./picture.js";

const waived = (choices) => entry(choices, "waivers") ?? [];
const canMove = (choices) => choices.intent && !choices.declared;

function changeFix(choices, changes) {
  const values = Object.entries({ ...entry(choices, "fixes"), ...changes }).filter(([, value]) => value);
  setEntry(choices, "fixes", Object.fromEntries(values));
}

function keep(choices) {
  if (!canMove(choices)) return;
  setEntry(choices, "intents", choices.intent);
  changeFix(choices, { to: null });
}

function move(choices, target) {
  if (!canMove(choices)) return;
  setEntry(choices, "intents", null);
  changeFix(choices, { to: target });
}

/** A turn is added to any that the asset has had. What is turned stands on its new base. */
function turn(choices, chosen) {
  if (!choices.intent) return;
  changeFix(choices, { turn: [choices.had_turn, chosen].filter(Boolean).join(",") });
  if (chosen) move(choices, "base");
}

function waive(choices, codes, isWaived) {
  const others = waived(choices).filter((code) => !codes.includes(code));
  setEntry(choices, "waivers", isWaived ? [...others, ...codes] : others);
}

function isMended(choices, mend) {
  const fix = entry(choices, "fixes") ?? {};
  if (mend.turn) return pendingTurn(choices) === mend.turn;
  return mend.scale ? fix.scale === mend.scale * (choices.had_scale ?? 1) : Boolean(fix.normalize);
}

function setMended(choices, mend, isOn) {
  if (mend.turn) turn(choices, isOn ? mend.turn : null);
  else if (mend.scale) changeFix(choices, { scale: isOn ? mend.scale * (choices.had_scale ?? 1) : choices.had_scale });
  else changeFix(choices, { normalize: isOn });
}

function mendLabel(mend) {
  if (mend.turn) return `Turn ${mend.turn}`;
  return mend.scale ? `Scale by ${mend.scale}` : "Normalize";
}

/** In a few words; empty if nothing is decided. */
export function decisionText(choices) {
  const intent = entry(choices, "intents");
  const fix = entry(choices, "fixes") ?? {};
  const words = [
    intent && (intent === "keep" ? "keep" : `keep as ${intent}`),
    fix.turn && `turn ${fix.turn}`,
    fix.scale && `scale by ${fix.scale}`,
    fix.normalize && "normalize",
    fix.to && `move to ${fix.to}`,
    waived(choices).length && `waive ${waived(choices).join(", ")}`,
  ];
  return words.filter(Boolean).join(", ");
}

function pivotButtons(choices) {
  const intent = entry(choices, "intents");
  const disabled = !canMove(choices);
  const options = ["base", "floor", "hinge", "axle", "attachment", "body", "keep"].map(
    (name) => new Option(name === "keep" ? "as it is" : `as ${name}`, name, false, name === (intent ?? choices.intent)),
  );
  const onchange = (event) => decide(() => keep({ ...choices, intent: event.target.value }));
  const spots = choices.spots.map(({ target, label }, number) =>
    button(label, () => decide(() => move(choices, target)), {
      key: `${number + 1}`,
      isPressed: entry(choices, "fixes")?.to === target,
      disabled,
    }),
  );
  const now = pendingTurn(choices);
  const next = choices.turns[choices.turns.indexOf(now) + 1];
  const turns = choices.turns.map((name) =>
    button(name, () => decide(() => turn(choices, name === now ? null : name)), { isPressed: name === now }),
  );
  return [
    buttonRow(
      "Keep",
      button("Keep", () => decide(() => keep(choices)), { key: "k", isPressed: Boolean(intent), disabled }),
      make("select", { ariaLabel: "Intent", onchange, disabled }, options),
    ),
    buttonRow("Move to", spots),
    buttonRow(
      "Turn",
      turns,
      button("Next turn", () => decide(() => turn(choices, next)), { key: "t" }),
    ),
    choices.declared && make("p", { className: "dim" }, choices.declared),
  ];
}

function findingButtons(choices) {
  const codes = choices.waivable.map(({ code }) => code);
  const hasAll = codes.every((code) => waived(choices).includes(code));
  const waivers = codes.map((code) => {
    const isPressed = waived(choices).includes(code);
    return button(code, () => decide(() => waive(choices, [code], !isPressed)), { isPressed });
  });
  const all = button("All", () => decide(() => waive(choices, codes, !hasAll)), { key: "w" });
  const mends = new Map(choices.waivable.filter(({ mend }) => mend).map(({ mend }) => [mendLabel(mend), mend]));
  const menders = [...mends].map(([label, mend], number) => {
    const isPressed = isMended(choices, mend);
    return button(label, () => decide(() => setMended(choices, mend, !isPressed)), { isPressed, key: "msd"[number] });
  });
  return [buttonRow("Mend", choices.intent ? menders : null), codes.length && buttonRow("Waive", waivers, all)];
}

export function rowButtons(choices) {
  const undo = button("Take back", () => decide(() => takeBack(choices)), { key: "u" });
  const summary = make("span", { className: "decision", role: "status" }, decisionText(choices));
  return [
    choices.intent ? pivotButtons(choices) : [],
    findingButtons(choices),
    buttonRow("Decided", summary, undo),
  ].flat();
}

export function groupButtons(rows) {
  const all = rows.map((row) => row.choices).filter(Boolean);
  if (!all.length) return [];
  const forAll = (label, action) =>
    button(label, () =>
      decide(() => {
        for (const choices of all) action(choices);
      }),
    );
  const codes = [...new Set(all.flatMap((choices) => choices.waivable.map(({ code }) => code)))].sort();
  const having = (code) => all.filter((choices) => choices.waivable.some((finding) => finding.code === code));
  const menu = (label, names, action) => {
    const onchange = (event) => decide(() => action(event.target.value));
    const options = [new Option(`${label}…`, ""), ...names.map((name) => new Option(name))];
    return names.length && make("select", { ariaLabel: label, onchange }, options);
  };
  const mendsOf = (choices) => choices.waivable.filter(({ mend }) => mend).map(({ mend }) => mend);
  const turns = [...new Set(all.flatMap((choices) => choices.turns.slice(-5)))];
  const hasPivots = all.some((choices) => choices.intent);
  return [
    make("span", { className: "dim" }, `For these ${rows.length}:`),
    hasPivots && forAll("Keep", keep),
    hasPivots && forAll("Move to first candidate", (choices) => move(choices, choices.spots[0]?.target)),
    all.some((choices) => mendsOf(choices).length) &&
      forAll("Mend findings", (choices) => {
        for (const mend of mendsOf(choices)) setMended(choices, mend, true);
      }),
    menu("Turn", turns, (name) => {
      for (const choices of all) turn(choices, name);
    }),
    menu("Waive", codes, (code) => {
      for (const choices of having(code)) waive(choices, [code], true);
    }),
    forAll("Take back", takeBack),
  ].filter(Boolean);
}
