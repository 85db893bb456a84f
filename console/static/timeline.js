// A replay's transport, and the correcting and teaching of its labels. The lanes are drawn by timeline_lanes.js.

import { el, setText } from "./dom.js";
import { Lanes, clock } from "./timeline_lanes.js";

const SPEEDS = [0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8];
const STEP_S = 5;

export function mount(section, link) {
  let about = null;
  let head = null;
  // The link has shown the refusal already.
  const ask = (verb, args) => link.ask(`timeline/${verb}`, args).catch(() => null);
  const edit = (verb, args) => ask(verb, { session: about.session, ...args });
  const lanes = new Lanes(ask, showSelection);
  const button = (text, title, onclick) => el("button", { type: "button", title, onclick }, text);
  const icon = (text, title, onclick) => el("button", { type: "button", title, "aria-label": title, onclick }, text);
  const input = (label, more) => el("input", { "aria-label": label, placeholder: label, maxlength: 200, ...more });
  const group = (...children) => el("div", { class: "group" }, children);
  const form = (submit, ...children) =>
    el("form", { class: "group", onsubmit: (event) => (event.preventDefault(), submit()) }, children);

  const play = el("button", { class: "primary play", onclick: () => ask("pause", { on: !head.paused }) }, "Play");
  const time = el("output", { class: "time" });
  const speed = el("select", { "aria-label": "Speed", onchange: () => ask("speed", { speed: Number(speed.value) }) });
  const loop = button("Loop", "Repeat the selection, or all that is in view", () =>
    ask("loop", { span: head.loop ? null : (lanes.selection?.span ?? lanes.view) }),
  );
  const sound = button("Sound", "", () => ask("mute", { on: !about.sound.muted }));
  const place = input("Go to", { title: "A time, such as 1:23.5, or a marker" });
  const choose = () => ask("choose", { playing: playing.value, rival: rival.value });
  const playing = el("select", { "aria-label": "Play", onchange: choose });
  const rival = el("select", { "aria-label": "Compare with", onchange: choose });
  const comparing = group(
    playing,
    el("small", {}, "against"),
    rival,
    icon("‹ ≠", "Previous difference", () => ask("step", { forwards: false, difference: true })),
    icon("≠ ›", "Next difference", () => ask("step", { forwards: true, difference: true })),
  );
  const next = button("Next session", "", () => ask("next"));

  const [from, to] = ["From", "To"].map((label) =>
    input(label, { type: "number", min: 0, step: "any", onchange: typeSelection }),
  );
  const names = el("datalist", { id: "timeline-names" });
  const name = input("Label", { list: names.id, required: true, autocomplete: "off", autocapitalize: "off" });
  const selected = () => ({ part: lanes.selection.part, span: lanes.selection.span });
  const needSelection = [
    el("button", {}, "Label"),
    button("Unlabel", "Leave the selection out of the teaching", () => edit("label", { ...selected(), name: "" })),
    button("Accept", "Label the selection as it was recognised", () => edit("accept", selected())),
  ];
  const undo = button("Undo", "Take back the last label or marker", () => edit("undo"));
  const note = input("Marker");
  const unmark = button("Remove marker", "", () => {
    edit("unmark", lanes.marker);
    lanes.select(lanes.selection);
  });
  const model = input("New model", { required: true, autocapitalize: "off" });
  const teach = el("button", { title: "Teach a new model from these labels" }, "Teach");
  const status = el("p", { class: "status", "aria-live": "polite" });
  const lesson = el("pre", { class: "lesson", hidden: true, "aria-live": "polite" });
  const part = () => lanes.selection?.part ?? Object.keys(about.parts)[0];

  section.append(
    el(
      "div",
      { class: "controls" },
      group(
        icon("|‹", "Previous marker", () => ask("step", { forwards: false })),
        play,
        icon("›|", "Next marker", () => ask("step", { forwards: true })),
        time,
      ),
      group(speed, loop, sound),
      form(() => ask("go", { place: place.value }).then(() => (place.value = "")), place),
      comparing,
      group(
        icon("−", "Zoom out", () => lanes.zoom(2)),
        icon("+", "Zoom in", () => lanes.zoom(0.5)),
        button("All", "Show the whole session", () => lanes.zoom(Infinity)),
        next,
      ),
    ),
    lanes.node,
    el(
      "div",
      { class: "controls" },
      form(() => edit("label", { ...selected(), name: name.value }),
        from, el("small", {}, "to"), to, el("small", {}, "s is"), name, names, ...needSelection, undo),
      form(() => edit("mark", { time_s: head.place_s, text: note.value }).then(() => (note.value = "")),
        note, el("button", { title: "Put a marker at the playhead" }, "Mark"), unmark),
      form(() => edit("teach", { part: part(), name: model.value }), el("small", {}, "new model"), model, teach),
    ),
    status,
    lesson,
  );
  showSelection();

  function typeSelection() {
    if (from.valueAsNumber < to.valueAsNumber) lanes.select({ part: part(), span: [from.valueAsNumber, to.valueAsNumber] });
  }

  function showSelection() {
    const { span, name: had } = lanes.selection ?? {};
    [from.value, to.value] = span?.map((time_s) => Number(time_s.toFixed(2))) ?? ["", ""];
    if (had) name.value = had;
    for (const each of needSelection) each.disabled = !span;
    unmark.hidden = !lanes.marker;
    if (about) names.replaceChildren(...(about.parts[part()] ?? []).map((value) => el("option", { value })));
  }

  link.on("timeline", (news) => {
    const before = about;
    about = news;
    lanes.describe(about);
    if (about.session !== before?.session) lanes.select(null);
    offer(playing, about.readings.map((each) => [each, each]), about.playing);
    offer(rival, [["", "nothing"], ...about.readings.map((each) => [each, each])], about.rival);
    comparing.hidden = about.readings.length < 2;
    [next.hidden, sound.hidden, undo.disabled] = [about.last, !about.sound, !about.can_undo];
    sound.setAttribute("aria-pressed", String(about.sound?.muted === false));
    sound.title = about.sound?.name ?? "";
    if (about.lesson.name !== before?.lesson.name) model.value = about.lesson.name;
    teach.disabled = about.lesson.stage === "teaching";
    [lesson.hidden, lesson.dataset.stage] = [!about.lesson.text, about.lesson.stage];
    setText(lesson, about.lesson.text);
    const reading = about.percent_read < 100 ? `Reading the session: ${Math.floor(about.percent_read)}%. ` : "";
    const hint = about.version ? `Saved in ${about.saved_in}.` : "Tap or drag in a lane to select, and on the ruler to seek.";
    setText(status, about.trouble || reading + hint);
    status.classList.toggle("bad", Boolean(about.trouble));
  });

  link.on("timeline/playhead", (news) => {
    head = news;
    lanes.follow(head);
    setText(play, head.paused ? "Play" : "Pause");
    setText(time, clock(head.place_s, 1));
    loop.setAttribute("aria-pressed", String(Boolean(head.loop)));
    const speeds = [...new Set([...SPEEDS, head.speed])].sort((a, b) => a - b);
    offer(speed, speeds.map((each) => [String(each), `${each}×`]), String(head.speed));
  });

  document.addEventListener("keydown", (event) => {
    if (!head || event.target.closest("input, select, button") || event.ctrlKey || event.metaKey || event.altKey) return;
    const step_s = { ArrowLeft: -STEP_S, ArrowRight: STEP_S }[event.key];
    if (step_s) ask("seek", { place_s: head.place_s + step_s });
    else if (event.key === " ") play.click();
    else return;
    event.preventDefault();
  });
}

/** A list that is open would close if it were rebuilt, so it is left alone until something changes. */
function offer(select, options, value) {
  const key = JSON.stringify([options, value]);
  if (select.dataset.key === key) return;
  select.dataset.key = key;
  select.replaceChildren(...options.map(([each, text]) => el("option", { value: each }, text)));
  select.value = value;
}
