// The part of a picture in which the player is looked for, and drawing another.

import { el, field, noFling, number } from "./dom.js";
import { form } from "./forms.js";

// Any smaller, and it was a tap.
const LEAST_SHARE = 0.05;
const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };

export class Region {
  #box = el("div", { class: "region" });
  #frame;
  #saved;

  constructor(frame, saved) {
    this.#frame = frame;
    this.#saved = saved;
    frame.append(this.#box);
    this.stop();
  }

  /** Returns the form that goes with it. */
  edit(save, close) {
    const frame = this.#frame;
    frame.closest(".part").classList.add("drawing");
    frame.ontouchstart = noFling;
    frame.onpointerdown = (down) => {
      const [from, before] = [this.#place(down), this.edges];
      frame.setPointerCapture(down.pointerId);
      frame.onpointermove = (move) => {
        const [[left, right], [top, bottom]] = this.#place(move).map((to, n) => [Math.min(from[n], to), Math.max(from[n], to)]);
        this.#set(Math.min(right - left, bottom - top) > LEAST_SHARE ? { left, top, right, bottom } : before);
      };
      frame.onlostpointercapture = () => (frame.onpointermove = null);
    };
    const distances = [["Nearest", "near_mm"], ["Furthest", "far_mm"]].filter(([, key]) => key in this.#saved);
    const fields = distances.map(([label, key]) => {
      const input = number((this.#saved[key] / 1000).toFixed(2), 0.1, 20, "any");
      input.oninput = () => input.validity.valid && this.#set({ [key]: Math.round(1000 * input.valueAsNumber) });
      return field(label, input, "m");
    });
    const whole = el("button", { type: "button", onclick: () => this.#set(WHOLE) }, "Whole picture");
    return form("Drag a box around the player, with room for the arms.", [...fields, whole], "Save region", () => save(this.edges), close);
  }

  stop() {
    this.#frame.closest(".part")?.classList.remove("drawing");
    this.#frame.onpointerdown = this.#frame.ontouchstart = null;
    this.#set(this.#saved);
  }

  #set(changes) {
    const { left, top, right, bottom } = (this.edges = { ...this.edges, ...changes });
    this.#box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    this.#box.classList.toggle("whole", right - left === 1 && bottom - top === 1);
  }

  #place({ clientX, clientY }) {
    const { x, y, width, height } = this.#frame.getBoundingClientRect();
    return [(clientX - x) / width, (clientY - y) / height].map((share) => Math.min(1, Math.max(0, share)));
  }
}
