// The lanes of the timeline. Only what is in view is fetched, so a concert opens as quickly as a take.

import { el, noFling } from "./dom.js";

const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
const TICK_PX = 90;
const CLOSEST_S = 2;
const TAP_PX = 5;
const COLOURS = 11;
const SVG = "http://www.w3.org/2000/svg";

export function clock(time_s, decimals) {
  const rounded = Number(time_s.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const seconds = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${seconds}`;
}

export class Lanes {
  view = [0, 1];
  /** {part, span, name}, or null. */
  selection = null;
  /** The marker that was last tapped, as {time_s, text}, or null. */
  marker = null;
  #about = null;
  #head = null;
  #data = { lanes: [], markers: [] };
  #colours = new Map();
  #fetching = false;
  #stale = false;
  #dragging = false;
  #ask;
  #onSelect;
  #window = el("i");
  #whole = el("div", { class: "whole", title: "The whole session", ontouchstart: noFling }, this.#window);
  #ruler = el("div", { class: "ruler", ontouchstart: noFling });
  #flags = el("div", { class: "flags" });
  #titles = el("div", { class: "titles" });
  #rows = el("div", { class: "rows" });
  #marks = Object.fromEntries(["loop", "selection", "playhead"].map((kind) => [kind, el("div", { class: kind, hidden: true })]));
  #stage = el("div", { class: "stage" }, this.#ruler, this.#flags, this.#rows, Object.values(this.#marks));
  node = el("div", { class: "lanes" }, this.#whole, this.#titles, this.#stage);

  constructor(ask, onSelect) {
    [this.#ask, this.#onSelect] = [ask, onSelect];
    const seek = (event) => ask("seek", { place_s: this.#timeAt(event) });
    this.#drag(this.#ruler, seek, seek);
    const pan = (event) => this.#centre(share(event, this.#whole) * this.#about.duration_s);
    this.#drag(this.#whole, pan, pan);
    this.#drag(this.#rows, (event) => this.#tap(event), (event, first) => {
      const span = [this.#timeAt(first), this.#timeAt(event)].sort((a, b) => a - b);
      const part = first.target.closest("[data-part]")?.dataset.part;
      if (part && Math.abs(event.clientX - first.clientX) > TAP_PX) this.select({ part, span });
    });
    this.#stage.addEventListener("wheel", (event) => {
      const across = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
      if (event.ctrlKey) this.zoom(Math.exp(event.deltaY / 200), this.#timeAt(event));
      else if (across) this.#show(this.view[0] + (across / this.#stage.clientWidth) * this.#length_s, this.#length_s);
      else return;
      event.preventDefault();
    }, { passive: false });
    new ResizeObserver(() => this.#about && this.#show(this.view[0], this.#length_s)).observe(this.#ruler);
  }

  get #length_s() {
    return this.view[1] - this.view[0];
  }

  describe(about) {
    const another = about.session !== this.#about?.session;
    this.#about = about;
    if (another) this.#data = { lanes: [], markers: [] };
    if (another) this.#show(0, Infinity);
    else this.#fetch();
  }

  /** The view turns the page when the playhead leaves it or jumps, unless the user is looking elsewhere. */
  follow(head) {
    const before = this.#head;
    const within = (time_s) => time_s >= this.view[0] && time_s <= this.view[1];
    this.#head = head;
    const jumped = before && !head.loop && Math.abs(head.place_s - before.place_s) > Math.max(1, head.speed);
    if (before && this.#about && !this.#dragging && !within(head.place_s) && (within(before.place_s) || jumped)) {
      this.#show(head.place_s - this.#length_s / 10, this.#length_s);
    }
    this.#place(this.#marks.playhead, [head.place_s, head.place_s]);
    this.#place(this.#marks.loop, head.loop);
  }

  select(selection, marker = null) {
    [this.selection, this.marker] = [selection, marker];
    this.#showSelection();
    this.#onSelect();
  }

  zoom(factor, about_s) {
    const [from_s, to_s] = this.view;
    const span = this.selection?.span;
    const wanted = [span && (span[0] + span[1]) / 2, this.#head?.place_s].find((x) => x >= from_s && x <= to_s);
    const length_s = Math.min(Math.max(this.#length_s * factor, CLOSEST_S), this.#about.duration_s);
    if (about_s === undefined) this.#show((wanted ?? (from_s + to_s) / 2) - length_s / 2, length_s);
    else this.#show(about_s - ((about_s - from_s) * length_s) / this.#length_s, length_s);
  }

  #centre(time_s) {
    this.#show(time_s - this.#length_s / 2, this.#length_s);
  }

  #show(from_s, length_s) {
    const duration_s = Math.max(this.#about.duration_s, 0.001);
    length_s = Math.min(length_s, duration_s);
    from_s = Math.max(0, Math.min(from_s, duration_s - length_s));
    this.view = [from_s, from_s + length_s];
    this.#place(this.#window, this.view, [0, duration_s]);
    this.#draw();
    this.#fetch();
  }

  /** One request at a time. It rests as long as the last one took, so that it never keeps the replay busy. */
  async #fetch() {
    this.#stale = true;
    if (this.#fetching) return;
    this.#fetching = true;
    while (this.#stale) {
      this.#stale = false;
      const [[start_s, end_s], beganMs] = [this.view, performance.now()];
      const pixels = Math.min(Math.max(this.#stage.clientWidth, 1), 8000);
      this.#data = (await this.#ask("lanes", { start_s, end_s, pixels })) ?? this.#data;
      this.#draw();
      await new Promise((resolve) => setTimeout(resolve, performance.now() - beganMs));
    }
    this.#fetching = false;
  }

  #draw() {
    const step_s = TICKS_S.find((each) => (each / this.#length_s) * this.#stage.clientWidth >= TICK_PX) ?? TICKS_S.at(-1);
    const ticks = [];
    for (let count = Math.ceil(this.view[0] / step_s); count * step_s < this.view[1]; count++) {
      ticks.push(this.#place(el("i", {}, clock(count * step_s, step_s < 1 ? 1 : 0)), [count * step_s]));
    }
    this.#ruler.replaceChildren(...ticks);
    const { lanes, markers } = this.#data;
    const flags = markers.map(([time_s, text], index) => {
      const onclick = () => (this.#ask("seek", { place_s: time_s }), this.select(this.selection, { time_s, text }));
      const flag = el("button", { title: `${clock(time_s, 1)} ${text}`, onclick }, text || "mark");
      flag.style.maxWidth = `${(100 * ((markers[index + 1]?.[0] ?? this.view[1]) - time_s)) / this.#length_s}%`;
      return this.#place(flag, [time_s]);
    });
    // A button that is replaced while it is pressed is never clicked.
    const key = JSON.stringify([markers, this.view]);
    if (key !== this.#flags.drawn) this.#flags.replaceChildren(...flags);
    this.#flags.drawn = key;
    const several = Object.keys(this.#about.parts).length > 1;
    this.#titles.replaceChildren(
      el("span", { class: "markers" }, "markers"),
      ...lanes.map((lane) => el("span", { class: lane.kind, title: lane.title },
        several || lane.facet ? el("small", {}, `${several ? lane.part : ""} ${lane.facet}`) : null, lane.title)),
    );
    this.#rows.replaceChildren(...lanes.map((lane) => this.#row(lane)));
    this.#showSelection();
    if (this.#head) this.follow(this.#head);
  }

  #row({ kind, part, spans, strokes }) {
    const blocks = spans.map(([from_s, to_s, name]) => {
      const colour = name === "rest" ? "rest" : kind !== "differ" && this.#colour(name);
      const wide = ((to_s - from_s) / this.#length_s) * this.#stage.clientWidth > 24;
      const block = el("b", { class: colour, title: `${name}, ${clock(from_s, 1)} to ${clock(to_s, 1)}` }, wide && name);
      block.selection = { part, span: [from_s, to_s], name: kind === "differ" ? "" : name };
      return this.#place(block, [Math.max(from_s, this.view[0]), Math.min(to_s, this.view[1])]);
    });
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
    const line = ([time_s, way]) => `M${(time_s - this.view[0]) / this.#length_s} ${{ up: "0v.2", down: "1v-.2", onset: ".4v.2" }[way] ?? "0v1"}`;
    path.setAttribute("d", strokes.map(line).join(""));
    svg.setAttribute("viewBox", "0 0 1 1");
    svg.setAttribute("preserveAspectRatio", "none");
    svg.append(path);
    return el("div", { class: `lane ${kind}`, "data-part": part }, blocks, svg);
  }

  /** In the order of first sight, so that those in use get the colours that are furthest apart. */
  #colour(name) {
    if (!this.#colours.has(name)) this.#colours.set(name, `c${this.#colours.size % COLOURS}`);
    return this.#colours.get(name);
  }

  /** Across the lanes of its own part. */
  #showSelection() {
    const mark = this.#place(this.#marks.selection, this.selection?.span);
    const parts = this.#data.lanes.map((lane) => lane.part);
    const [first, last] = [parts.indexOf(this.selection?.part), parts.lastIndexOf(this.selection?.part)];
    mark.style.top = `calc(${2 + first} * var(--row))`;
    mark.style.height = `calc(${1 + last - first} * var(--row))`;
  }

  #place(node, span, [from_s, to_s] = this.view) {
    node.hidden = !span;
    if (span) node.style.left = `${(100 * (span[0] - from_s)) / (to_s - from_s)}%`;
    if (span?.length > 1) node.style.width = `${(100 * (span[1] - span[0])) / (to_s - from_s)}%`;
    return node;
  }

  #timeAt(event) {
    return this.view[0] + share(event, this.#stage) * this.#length_s;
  }

  #tap(event) {
    this.select(event.target.selection ?? null);
  }

  #drag(node, press, move) {
    node.addEventListener("pointerdown", (first) => {
      if (first.button || !this.#about) return;
      // The lanes may be drawn anew in mid-drag, so this keeps what was under the finger.
      const start = { target: first.target, clientX: first.clientX };
      node.setPointerCapture(first.pointerId);
      this.#dragging = true;
      node.onpointermove = (event) => move(event, start);
      node.onlostpointercapture = () => ([this.#dragging, node.onpointermove] = [false, null]);
      press(start);
    });
  }
}

function share(event, node) {
  const box = node.getBoundingClientRect();
  return Math.max(0, Math.min((event.clientX - box.left) / box.width, 1));
}
