// The forms that start a lesson or a calibration.

import { el, field, number } from "./dom.js";
import { follow } from "./job.js";

export function form(help, fields, action, start, close) {
  function onsubmit(event) {
    event.preventDefault();
    start().then((job) => (follow(job), close()), () => {});
  }
  const buttons = [el("button", { class: "primary" }, action), el("button", { type: "button", onclick: close }, "Cancel")];
  return el("form", { onsubmit }, el("p", {}, help), el("div", { class: "row" }, fields, el("div", { class: "tools" }, buttons)));
}

export function calibrateForm(link, part, close) {
  const wait = number(5, 0, 600, 1);
  const help = "The player is prompted for four long down bows. That measures how the band is worn, and the region.";
  const start = () => link.ask("calibrate", { part: part.name, wait_s: wait.valueAsNumber });
  return form(help, [field("Time to take their place", wait, "s")], "Start calibrating", start, close);
}

export function teachForm(link, part, close) {
  const [choices, seconds, hand] = [el("div", { class: "row" }), number(8, 2, 120, 1), el("input", { type: "checkbox" })];
  const added = el("input", { type: "text", placeholder: "names, with commas", maxlength: 1000, autocapitalize: "off" });
  const tick = (input, label) => el("label", { class: "tick" }, input, label);

  function offer() {
    const shapes = part.facets.find(({ name }) => name === "hand")?.classes.map(([name]) => name).slice(0, -1) ?? [];
    const boxes = (hand.checked ? shapes : part.classes).map((name) => tick(el("input", { type: "checkbox", value: name }), name));
    choices.replaceChildren(...boxes, tick(el("input", { type: "checkbox", value: "rest" }), "movement to ignore"));
  }
  hand.onchange = offer;
  offer();

  function start() {
    const typed = added.value.split(/[,;]/).map((name) => name.trim()).filter(Boolean);
    const classes = [...typed, ...[...choices.querySelectorAll(":checked")].map((box) => box.value)];
    return link.ask("teach", { part: part.name, classes, seconds: seconds.valueAsNumber, hand: hand.checked });
  }
  const fields = [choices, field("New gesture", added), field("Each for", seconds, "s"), part.hand_shapes && tick(hand, "hand shapes")];
  return form("Choose what the player is prompted for, or nothing for every class. The new model is used at once.", fields, "Start teaching", start, close);
}
