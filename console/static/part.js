// A card for each player: the sensors' health, what they see, and what is recognised.

import { byId, el, setText } from "./dom.js";
import { calibrateForm, teachForm } from "./forms.js";
import { drawDepth, drawPitches, drawSkeleton, drawTensor, drawTraces } from "./pictures.js";
import { Region } from "./region.js";

export function mountParts(link) {
  let cards = new Map();
  link.on("show", ({ parts }) => {
    const before = cards;
    const verbs = link.latest("panels")?.verbs ?? [];
    // One that has not changed is kept, with any form that is open in it.
    const keyed = parts.map((part) => [JSON.stringify([part, verbs]), part]);
    cards = new Map(keyed.map(([key, part]) => [key, before.get(key) ?? card(link, part, verbs)]));
    for (const [key, { stop }] of before) if (!cards.has(key)) stop();
    byId("parts").replaceChildren(...[...cards.values()].map(({ node }) => node));
  });
}

function card(link, part, verbs) {
  const stops = [];
  const on = (topic, listener) => stops.push(link.on(topic, listener));
  const has = (sensor) => part.sensors.includes(sensor);
  const drawer = el("div", { class: "drawer" });
  const screens = [];
  let region = null;

  function screen(topic, caption, sensors, draw) {
    const [canvas, notice] = [el("canvas", { role: "img", "aria-label": caption }), el("b", { class: "notice" })];
    const frame = el("div", { class: "frame" }, canvas, notice);
    const figure = el("figure", { class: topic }, el("div", { class: "mount" }, frame), el("figcaption", {}, caption));
    let empty = "";
    screens.push(figure);
    on(`${topic}/${part.name}`, (data) => {
      canvas.hidden = !data;
      empty = (data && draw(canvas, data, figure)) || "";
    });
    on("state", ({ alive }) => {
      const live = sensors.some((sensor) => alive.includes(`${part.name}/${sensor}`));
      figure.classList.toggle("stale", !live);
      setText(notice, live ? empty : "NO SIGNAL");
    });
    return frame;
  }

  const shaped = (figure, aspect) => figure.style.setProperty("--aspect", aspect);
  let watched = null;
  if (has("depth")) {
    watched = screen("depth", "Depth", ["depth"], (canvas, data, figure) => {
      shaped(figure, data.steps.shape[1] / data.steps.shape[0]);
      drawDepth(canvas, data, (watched.closest(".depth") && region?.edges) || part.depth_region);
    });
  }
  if (has("imu")) screen("imu", "IMU and bow changes, 5 s", ["imu"], drawTraces);
  if (has("camera")) {
    watched = screen("skeleton", "Skeleton", ["camera"], (canvas, data, figure) => {
      shaped(figure, data.aspect);
      drawSkeleton(canvas, data);
      return data.body.data.length + data.hand.data.length ? "" : "Nobody in view";
    });
  }
  if (part.pitched) screen("sound", "Pitch and notes, 5 s", ["audio"], drawPitches);
  if (part.tensor) screen("tensor", "Audio-visual tensor", part.sensors, drawTensor);
  if (part.region) region = new Region(watched, part.region);

  function close() {
    region?.stop();
    drawer.replaceChildren();
    for (const button of tools) button.setAttribute("aria-pressed", false);
  }
  const tools = [
    ["region", "Region", region, () => region.edit((edges) => link.ask("region", { part: part.name, region: edges }), close)],
    ["calibrate", "Calibrate", part.calibrates, () => calibrateForm(link, part, close)],
    ["teach", "Teach", part.teaches, () => teachForm(link, part, close)],
  ]
    .filter(([verb, , applies]) => applies && verbs.includes(verb))
    .map(([, label, , form]) => {
      function onclick({ currentTarget }) {
        const wasOpen = currentTarget.getAttribute("aria-pressed") === "true";
        close();
        if (wasOpen) return;
        currentTarget.setAttribute("aria-pressed", true);
        drawer.append(form());
      }
      return el("button", { onclick }, label);
    });

  const about = [!part.name.includes(part.instrument) && part.instrument, part.performer, part.model ? `model ${part.model}` : "starter model"].filter(Boolean).join(" · ");
  const troubles = el("p", { class: "troubles" });
  const node = el(
    "section",
    { class: `card part ${part.family}`, "data-part": part.name },
    el(
      "div",
      { class: "heading" },
      el("h2", {}, part.name, el("small", {}, about)),
      el("div", { class: "chips" }, part.sensors.map((sensor) => chip(link, on, `${part.name}/${sensor}`, part.titles[sensor]))),
      el("div", { class: "tools" }, tools),
    ),
    troubles,
    has("audio") && soundStrip(on, part),
    drawer,
    el(
      "div",
      { class: "displays" },
      el("div", { class: "screens" }, screens),
      el("div", { class: "recognised" }, el("div", { class: "facets" }, part.facets.map((x) => facet(on, x))), readings(on, part)),
    ),
  );
  on("sensors", (statuses) => {
    const details = part.sensors.map((sensor) => [part.titles[sensor], statuses[`${part.name}/${sensor}`]?.detail]);
    setText(troubles, details.filter(([, detail]) => detail).map((pair) => pair.join(": ")).join("\n"));
  });
  return { node, stop: () => stops.forEach((stop) => stop()) };
}

function chip(link, on, key, name) {
  const node = el("span", { class: "chip" });
  on("state", ({ alive }) => {
    const [live, status] = [alive.includes(key), link.latest("sensors")?.[key]];
    const words = [name];
    if (!live) words.push(status && !["alive", "degraded"].includes(status.state) ? status.state : "lost");
    else if (status) words.push(`${status.rate_hz.toFixed(0)} Hz`);
    if (live && status?.state === "degraded") words.push(`· degraded: ${status.cause.replaceAll("-", " ")}`);
    if (status?.battery_percent != null) words.push(`· battery ${status.battery_percent}%`);
    if (status?.dropped) words.push(`· ${status.dropped} dropped`);
    node.className = `chip ${!live ? "bad" : status?.detail ? "warn" : "good"}`;
    node.title = status ? `jitter ${status.jitter_ms.toFixed(0)} ms, ${status.rejected} rejected, ${status.restarts} restarts` : "";
    setText(node, words.join(" "));
  });
  return node;
}

/** The input's level, and the note that is played. */
function soundStrip(on, part) {
  const [note, cents, bar, level] = [el("b"), el("small"), el("i"), el("span", { class: "level" })];
  const node = el("div", { class: "strip" }, el("div", { class: "meter" }, bar), level, part.pitched && el("span", { class: "note" }, note, cents));
  function show(sound) {
    const levelDb = sound?.level_db ?? -Infinity;
    bar.style.transform = `scaleX(${Math.max(0, 1 + levelDb / 60)})`;
    node.classList.toggle("clipped", Boolean(sound?.clipped));
    setText(level, !sound ? "" : sound.clipped ? "clipped" : levelDb < -80 ? "silent" : `${levelDb.toFixed(0)} dB`);
    setText(note, sound?.note?.[0] ?? "–");
    setText(cents, sound?.note ? `${sound.note[1] < 0 ? "" : "+"}${sound.note[1]}¢` : "");
  }
  on(`sound/${part.name}`, show);
  on("state", ({ alive }) => alive.includes(`${part.name}/audio`) || show(null));
  return node;
}

function facet(on, { name, address, classes }) {
  const verdict = el("b");
  const rows = classes.map(([label, source]) => {
    const [bar, share] = [el("i"), el("span")];
    return { label, source, bar, share, node: el("li", { title: label }, bar, el("span", {}, label), share) };
  });
  on("state", ({ values }) => {
    const said = values[address]?.[0] ?? "rest";
    setText(verdict, said);
    verdict.classList.toggle("resting", said === "rest");
    for (const { label, source, bar, share, node } of rows) {
      const probability = values[source]?.[0] ?? 0;
      bar.style.transform = `scaleX(${probability})`;
      setText(share, `${Math.round(100 * probability)}%`);
      node.classList.toggle("said", label === said && said !== "rest");
    }
  });
  return el("div", { class: "facet" }, el("h3", {}, el("small", {}, name), verdict), el("ul", {}, rows.map((row) => row.node)));
}

function readings(on, part) {
  const cells = part.readings.map(({ name, address, unit, decimals }) => {
    const value = el("b");
    on("state", ({ values }) => setText(value, values[address] ? values[address][0].toFixed(decimals) + unit : "–"));
    return el("span", {}, `${name} `, value);
  });
  return el("p", { class: "readings" }, cells);
}
