// The bar that is always in view: the switches, panic, and whether the page can be believed.

import { byId, el, setText, toast } from "./dom.js";

const WORDS = { arm: ["Disarmed", "Armed"], hold: ["Hold", "On hold"], record: ["Record", "Recording"] };
const STUCK_S = 1;
const ELSEWHERE = "What you see is old. For panic, use the pedal or run: downbow panic";

export function mountBar(link) {
  for (const name of Object.keys(WORDS)) {
    // The position is sent, and not a toggle, so two operators who tap at once agree.
    byId(name).onclick = () => link.order(name, link.latest("state").switches[name] ? 0 : 1);
  }
  // It acts as it is touched. Releasing it is another button, so a second tap cannot undo it.
  byId("panic").onpointerdown = byId("panic").onclick = (event) => {
    if (event.button === 0 && !(event.type === "click" && event.pointerType)) link.order("panic", 1);
  };
  byId("release").onclick = () => link.order("panic", 0);
  byId("admission").onsubmit = (event) => {
    event.preventDefault();
    link.useToken(byId("token").value);
  };

  link.on("show", ({ mode, title, note, can }) => {
    const marking = mode === "live" ? "" : mode.toUpperCase();
    document.title = [marking, title, "Downbow"].filter(Boolean).join(" · ");
    document.body.dataset.mode = mode;
    setText(byId("title"), title);
    byId("mode").hidden = !marking;
    byId("mode").replaceChildren(el("b", {}, marking), [mode === "replay" && "not live", note].filter(Boolean).join(", "));
    for (const name of [...Object.keys(WORDS), "panic"]) byId(name).hidden = !can.includes(name);
    document.querySelector("main").hidden = false;
  });

  let recording = null;
  link.on("state", (state) => {
    for (const [name, words] of Object.entries(WORDS)) {
      setText(byId(name), words[state.switches[name] ? 1 : 0]);
      byId(name).setAttribute("aria-pressed", Boolean(state.switches[name]));
    }
    byId("panicking").hidden = !state.switches.panic;
    document.body.classList.toggle("panic", Boolean(state.switches.panic));
    const news = state.recording && (state.failed ? state.recording : `${state.switches.record ? "Recording to" : "Recorded"} ${state.recording}`);
    if (news && recording !== null && news !== recording) toast(news, state.failed ? "bad" : "good");
    recording = byId("record").title = news;
    showTrouble(link);
  });

  link.on("link", () => showTrouble(link));
  link.on("latency", (ms) => {
    setText(byId("latency"), ms ? `Latency ${ms.median_ms.toFixed(1)} ms, p99 ${ms.p99_ms.toFixed(1)} ms` : "");
  });
  new ResizeObserver(([{ target }]) => document.documentElement.style.setProperty("--header", `${target.offsetHeight}px`))
    .observe(document.querySelector("header"));
}

function showTrouble(link) {
  const { state, why } = link.latest("link") ?? { state: "up" };
  const idleS = link.latest("state")?.idle_s ?? 0;
  let words = null;
  if (state === "locked") words = ["LOCKED", why];
  else if (state !== "up") words = ["NO CONNECTION", why || ELSEWHERE];
  else if (idleS > STUCK_S) words = ["NOT RUNNING", `The engine has done nothing for ${Math.round(idleS)} s.`];
  document.body.classList.toggle("lost", words !== null);
  const troubles = link.latest("state")?.troubles ?? [];
  if (!words && troubles.length) words = ["TROUBLE", troubles.join(" ")];
  byId("admission").hidden = state !== "locked";
  byId("trouble").hidden = words === null;
  if (words && byId("trouble").textContent !== words.join("")) byId("trouble").replaceChildren(el("b", {}, words[0]), words[1]);
}
