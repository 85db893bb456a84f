// A lesson or a calibration under way: prompts that can be read from across a stage, and then how it went.

import { byId, el, setText, toast } from "./dom.js";

const DOING = { teach: "Teaching", calibrate: "Calibrating", region: "Saving the region of", undo: "Undoing the lesson of" };
const DONE = { teach: "Taught", calibrate: "Calibrated", region: "Saved the region of", undo: "Undid the lesson of" };
let ownJob = null;
let sound = null;

/** This console started the job, so it is the one that sounds the prompts. */
export function follow(job) {
  ownJob = job;
  sound ??= new AudioContext();
  scrollTo({ top: 0 });
}

function beep() {
  const [tone, volume] = [new OscillatorNode(sound, { frequency: 880 }), new GainNode(sound, { gain: 0.15 })];
  tone.connect(volume).connect(sound.destination);
  tone.start();
  tone.stop(sound.currentTime + 0.12);
}

export function mountJob(link) {
  const section = byId("job");
  const [title, words, count, bar, lines] = ["h2", "p", "b", "i", "pre"].map((tag) => el(tag));
  const prompt = el("div", { class: "prompt" }, words, count, bar);
  const again = el("button", { onclick: () => link.ask("again") }, "Again");
  const stop = el("button", { onclick: () => link.ask("stop") }, "Stop");
  const undo = el("button", { onclick: () => link.ask("undo", { part: link.latest("job").part }).then(follow, () => {}) }, "Undo");
  const close = el("button", { onclick: () => (section.hidden = true) }, "Close");
  section.append(el("div", { class: "heading" }, title, el("div", { class: "tools" }, again, stop, undo, close)), prompt, lines);

  let before = null;
  link.on("job", (job) => {
    const running = job?.state === "running";
    const [wasPlaying, watched] = [before?.prompt?.play, before?.state === "running" || job?.number === ownJob];
    before = job;
    // One that ended before this page was opened is no news.
    if (!job || !(running || watched)) return void (section.hidden = true);
    section.hidden = job.kind === "region" && job.state !== "failed" && !job.fleeting;
    if (section.hidden) return void toast(`${(running ? DOING : DONE).region} ${job.part}${running ? "…" : "."}`, "good");
    section.dataset.state = job.state;
    setText(title, `${(job.state === "done" ? DONE : DOING)[job.kind]} ${job.part}${job.state === "failed" ? " did not finish" : ""}`);
    [again.hidden, stop.hidden, close.hidden, prompt.hidden] = [!running || job.kind !== "teach", !running, running, !running];
    undo.hidden = job.kind !== "teach" || job.state !== "done";
    prompt.className = `prompt ${!job.prompt ? "" : job.prompt.play ? "play" : "ready"}`;
    setText(words, job.prompt?.text ?? "One moment…");
    setText(count, job.prompt ? String(Math.ceil(job.prompt.left_s)) : "");
    bar.style.transform = `scaleX(${job.prompt ? 1 - job.prompt.left_s / job.prompt.seconds : 0})`;
    setText(lines, job.lines.join("\n"));
    if (job.prompt?.play && !wasPlaying && job.number === ownJob) beep();
  });
}
