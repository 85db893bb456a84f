// Drawing on canvases: the depth picture, the skeleton, the tensor, the pitch and the IMU's traces.

const AXES = ["#ff8f7a", "#7ee0a3", "#74b8ff"];
// From near to far.
const RAMP = [[255, 240, 200], [245, 170, 85], [205, 90, 110], [95, 70, 150], [30, 48, 84]];
const TRACES = [
  { name: "rotation", unit: "°/s", column: 4, scales: [100, 250, 500, 1000, 2000, 4000] },
  { name: "acceleration", unit: "g", column: 1, scales: [2, 4, 8, 16, 32] },
];

/** A context in CSS pixels, cleared, and sharp on any screen. */
function surface(canvas) {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  const size = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineCap = pen.lineJoin = "round";
  return [pen, width, height];
}

function paint(canvas, [height, width], colourAt) {
  if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let at = 0; at < pixels.length; at++) pixels[at] = colourAt(at);
  canvas.getContext("2d").putImageData(image, 0, 0);
}

const pixel = (red, green, blue) => 0xff000000 | (blue << 16) | (green << 8) | red;

/** What is nearer or further than the region is grey. */
export function drawDepth(canvas, { steps, step_mm }, { near_mm, far_mm }) {
  const palette = Uint32Array.from({ length: 256 }, (_, step) => {
    const share = (step * step_mm - near_mm) / (far_mm - near_mm);
    if (step === 0) return pixel(8, 10, 14);
    if (!(share >= 0 && share <= 1)) return pixel(...[0, 3, 9].map((tint) => 52 - step / 8 + tint));
    const from = Math.min(Math.floor(share * (RAMP.length - 1)), RAMP.length - 2);
    return pixel(...RAMP[from].map((value, n) => value + (RAMP[from + 1][n] - value) * (share * (RAMP.length - 1) - from)));
  });
  paint(canvas, steps.shape, (at) => palette[steps.data[at]]);
}

export function drawTensor(canvas, { rgb: { shape, data } }) {
  paint(canvas, shape, (at) => pixel(data[3 * at], data[3 * at + 1], data[3 * at + 2]));
}

export function drawSkeleton(canvas, { body, arm, hand }) {
  const [pen, width, height] = surface(canvas);
  for (const [{ data }, colour, thickness] of [[body, "#6f7f99", 3], [arm, "#f0b35b", 4], [hand, "#7ee0a3", 1.5]]) {
    pen.beginPath();
    for (let at = 0; at < data.length; at += 4) {
      pen.moveTo(data[at] * width, data[at + 1] * height);
      pen.lineTo(data[at + 2] * width, data[at + 3] * height);
    }
    [pen.strokeStyle, pen.lineWidth] = [colour, thickness];
    pen.stroke();
  }
}

/** Rotation above acceleration, with a musician's sign at each bow change. */
export function drawTraces(canvas, { rows: { data }, strokes, seconds }) {
  const [pen, width, height] = surface(canvas);
  const across = (timeS) => width * (1 + timeS / seconds);
  const top = 20;
  const lane = (height - top) / TRACES.length;
  pen.font = "11px system-ui, sans-serif";
  TRACES.forEach(({ name, unit, column, scales }, index) => {
    const middle = top + lane * (index + 0.5);
    let most = 0;
    for (let at = column; at < data.length; at += 7) most = Math.max(most, ...data.subarray(at, at + 3).map(Math.abs));
    const scale = scales.find((each) => each >= most) ?? Math.ceil(most);
    pen.fillStyle = "#ffffff14";
    pen.fillRect(0, middle, width, 1);
    AXES.forEach((colour, axis) => {
      pen.beginPath();
      for (let at = 0; at < data.length; at += 7) pen.lineTo(across(data[at]), middle - (data[at + column + axis] / scale) * lane * 0.48);
      [pen.strokeStyle, pen.lineWidth, pen.fillStyle] = [colour, 1.25, colour];
      pen.stroke();
      if (index === 1) pen.fillText("xyz"[axis], width - 38 + 11 * axis, height - 6);
    });
    pen.fillStyle = "#a3adbf";
    pen.fillText(`${name} ±${scale} ${unit}`, 6, top + lane * (index + 1) - 6);
  });
  pen.beginPath();
  for (const [timeS, way] of strokes) {
    const sign = way === "down" ? [[-3, 14], [-3, 7], [3, 7], [3, 14]] : [[-3, 6], [0, 14], [3, 6]];
    sign.forEach(([x, y], n) => pen[n ? "lineTo" : "moveTo"](across(timeS) + x, y));
  }
  [pen.strokeStyle, pen.lineWidth] = ["#f0b35b", 1.5];
  pen.stroke();
}

/** Whole octaves around what is played, with a line at each C, and a mark at the start of each note. */
export function drawPitches(canvas, { pitches: { data }, onsets, seconds }) {
  const [pen, width, height] = surface(canvas);
  const across = (timeS) => width * (1 + timeS / seconds);
  const played = data.filter((_, at) => at % 2);
  if (!played.length) return "Not playing";
  const [low, high] = [12 * Math.floor(Math.min(...played) / 12), 12 * Math.floor(Math.max(...played) / 12 + 1)];
  const down = (pitch) => 20 + (height - 28) * ((high - pitch) / (high - low));
  pen.font = "11px system-ui, sans-serif";
  for (let pitch = low; pitch <= high; pitch += 12) {
    pen.fillStyle = "#ffffff14";
    pen.fillRect(0, down(pitch), width, 1);
    pen.fillStyle = "#a3adbf";
    pen.fillText(`C${pitch / 12 - 1}`, 6, down(pitch) - 4);
  }
  pen.fillStyle = "#7ee0a3";
  for (let at = 0; at < data.length; at += 2) pen.fillRect(across(data[at]) - 1, down(data[at + 1]) - 1, 2, 2);
  pen.fillStyle = "#f0b35b";
  for (let at = 0; at < onsets.data.length; at += 2) pen.fillRect(across(onsets.data[at]), 2, 1.5, 4 + 8 * onsets.data[at + 1]);
}
