// Building the page. Text only ever becomes a text node, so no name in a show can become markup.

export const byId = (id) => document.getElementById(id);

/** `on…` properties are listeners, and the others are attributes. False and null are left out, also as children. */
export function el(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Chromium takes a quick drag for a fling even where nothing scrolls, and swallows the next tap to stop it. */
export const noFling = (touch) => touch.preventDefault();

export function toast(text, kind = "bad") {
  const box = byId("toasts");
  const note = el("p", { class: kind }, text);
  box.replaceChildren(...[...box.children].filter((other) => other.textContent !== text).slice(-2), note);
  setTimeout(() => note.remove(), 6000);
}

export const field = (label, input, unit = "") => el("label", { class: "field" }, label, input, unit);
export const number = (value, min, max, step) => el("input", { type: "number", value, min, max, step, required: true });
