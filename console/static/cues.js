// Scenes, the cues to fire by hand, and the cue log.

import { byId, el } from "./dom.js";

const FINDABLE_FROM = 16;
const STEPPED_FROM = 4;
const LONG_NAME = 14;

export function mountCues(link) {
  let show = { scenes: [], cues: [] };
  let sceneButtons = [];
  let cueButtons = [];
  let scene = null;
  let lit = [];

  link.on("show", (next) => {
    show = next;
    scene = null;
    sceneButtons = show.scenes.map((name, index) =>
      el("button", { disabled: !show.can.includes("scene"), onclick: () => link.order("scene", name) }, el("small", {}, index + 1), name),
    );
    cueButtons = show.cues.map(({ name, when, to }) =>
      el(
        "button",
        { disabled: !show.can.includes("fire"), title: `${name}: ${when}, to ${to}`, onclick: () => link.order("fire", name) },
        el("b", {}, name),
        el("small", {}, when),
      ),
    );
    byId("scenes").replaceChildren(...sceneButtons);
    byId("scenes-box").hidden = !sceneButtons.length;
    byId("cues").replaceChildren(...(cueButtons.length ? cueButtons : [el("p", { class: "empty" }, "This show has no cues.")]));
    byId("steps").hidden = sceneButtons.length < STEPPED_FROM || !show.can.includes("scene");
    byId("cues").classList.toggle("wide", show.cues.some(({ name }) => name.length > LONG_NAME));
    byId("find").hidden = cueButtons.length < FINDABLE_FROM;
    document.body.classList.toggle("no-cues", !cueButtons.length && !sceneButtons.length);
    find();
  });

  function find() {
    const words = byId("find").hidden ? "" : byId("find").value.toLowerCase();
    show.cues.forEach(({ name, when }, index) => (cueButtons[index].hidden = !`${name} ${when}`.toLowerCase().includes(words)));
  }
  byId("find").oninput = find;
  for (const way of ["previous", "next"]) byId(way).onclick = () => link.order("scene", way);

  link.on("state", (state) => {
    if (state.scene !== scene) {
      scene = state.scene;
      sceneButtons.forEach((button, index) => button.setAttribute("aria-pressed", show.scenes[index] === scene));
      const current = sceneButtons[show.scenes.indexOf(scene)];
      if (current) byId("scenes").scrollTop = current.offsetTop - current.offsetHeight / 3;
      show.cues.forEach(({ scenes }, index) => cueButtons[index].classList.toggle("elsewhere", scenes.length > 0 && !scenes.includes(scene)));
    }
    for (const index of lit.filter((each) => !state.lit.includes(each))) cueButtons[index]?.classList.remove("lit");
    for (const index of (lit = state.lit)) cueButtons[index]?.classList.add("lit");
  });

  // A row that is there already is left alone, so that it stays put for someone who has scrolled down to it.
  let rows = new Map();
  link.on("log", (entries) => {
    const before = rows;
    rows = new Map(entries.map((entry) => [entry.join(), before.get(entry.join()) ?? logRow(...entry)]));
    for (const [key, row] of before) if (!rows.has(key)) row.remove();
    for (const [key, row] of rows) if (!before.has(key)) byId("log").prepend(row);
  });
}

function logRow(timeS, cue, fired, why, times) {
  const tenths = Math.max(0, Math.round(10 * timeS));
  const time = `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  return el(
    "li",
    { class: fired ? "fired" : "withheld" },
    el("time", {}, time),
    el("span", {}, el("b", {}, cue), " ", el("i", {}, fired ? "fired" : "withheld"), `: ${why}`, times > 1 && el("small", {}, ` ×${times}`)),
  );
}
