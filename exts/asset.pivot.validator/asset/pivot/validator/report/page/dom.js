// Building elements. Users' text only ever becomes text nodes.

export const byId = (id) => document.getElementById(id);
export const page = JSON.parse(byId("data").textContent);
export const url = (path) => path.split("/").map(encodeURIComponent).join("/");

const CONFIRMATION_MS = 1500;

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** `key` is its keyboard shortcut. Without `isPressed` it is no toggle. */
export function button(label, onclick, { key, isPressed, disabled = false } = {}) {
  const element = make("button", { type: "button", onclick, disabled }, label, key && make("kbd", {}, key));
  if (key) element.dataset.key = key;
  if (isPressed !== undefined) element.setAttribute("aria-pressed", isPressed);
  return element;
}

export function buttonRow(label, ...children) {
  const shown = children.flat().filter(Boolean);
  return shown.length
    ? make("div", { className: "buttons" }, make("span", { className: "label" }, label), shown)
    : null;
}

export function commandLine(command) {
  const code = make("code", {}, command);
  const copy = button("Copy", async () => {
    copy.textContent = (await copyText(code)) ? "Copied" : "Press Ctrl+C";
    setTimeout(() => copy.replaceChildren("Copy"), CONFIRMATION_MS);
  });
  return make("div", { className: "command" }, code, copy);
}

async function copyText(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // Pages that are served over plain HTTP have no clipboard API.
    getSelection().selectAllChildren(element);
    return document.execCommand("copy");
  }
}
