// The WebSocket to the daemon: topics come in, requests go out, and a silence is noticed.

import { toast } from "./dom.js";

const STALE_MS = 1500;
const GIVE_UP_MS = 6000;
const RETRY_MS = 700;
const ARRAYS = {
  uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array, uint32: Uint32Array, int32: Int32Array,
  int64: BigInt64Array, float32: Float32Array, float64: Float64Array, bool: Uint8Array,
};

let storage = null;
try {
  storage = localStorage;
} catch {
  // A browser that blocks it is asked for the token at each visit.
}

/** The format of streams/wire.py. */
function* messages(buffer) {
  const lengths = new DataView(buffer);
  for (let at = 0; at < buffer.byteLength; ) {
    const blob = at + 8 + lengths.getUint32(at, true);
    const text = new TextDecoder().decode(buffer.slice(at + 8, blob));
    const revive = (_, x) =>
      x?.["\0array"] ? { shape: x.shape, data: new ARRAYS[x["\0array"]](buffer.slice(blob + x.at, blob + x.at + x.bytes)) } : x;
    at = blob + lengths.getUint32(at + 4, true);
    yield JSON.parse(text, text.includes("\\u0000array") ? revive : undefined);
  }
}

/** Besides the daemon's topics there is "link": {state: "up" | "stale" | "down" | "locked", why}. */
export class Link {
  #socket = null;
  #listeners = new Map();
  #latest = new Map();
  #waiting = new Map();
  #requests = 0;
  #heardMs = 0;
  #token = "";

  /** Returns a function that stops the listening. */
  on(topic, listener) {
    if (!this.#listeners.has(topic)) this.#listeners.set(topic, new Set());
    this.#listeners.get(topic).add(listener);
    if (this.#latest.has(topic)) listener(this.#latest.get(topic));
    return () => this.#listeners.get(topic).delete(listener);
  }

  latest(topic) {
    return this.#latest.get(topic);
  }

  /** A refusal is shown, and rejects. Nothing is kept to be sent later, when it would be wrong. */
  ask(verb, args = {}) {
    const answer = new Promise((resolve, reject) => {
      if (this.#socket?.readyState !== WebSocket.OPEN) return reject(new Error("Not sent: there is no connection."));
      const id = ++this.#requests;
      this.#waiting.set(id, { resolve, reject });
      this.#socket.send(JSON.stringify({ id, verb, args, seen: this.#latest.get("time") }));
    });
    answer.catch((error) => toast(error.message));
    return answer;
  }

  order(verb, ...values) {
    return this.ask("order", { verb, values });
  }

  start() {
    const given = new URLSearchParams(location.hash.slice(1)).get("token");
    if (given) history.replaceState(null, "", location.pathname);
    this.useToken(given ?? storage?.getItem("token") ?? "");
    setInterval(() => {
      const silentMs = performance.now() - this.#heardMs;
      if (this.#socket && silentMs > GIVE_UP_MS) this.#drop();
      else if (silentMs > STALE_MS && this.latest("link")?.state === "up") this.#emit("link", { state: "stale" });
    }, 250);
  }

  useToken(token) {
    // It goes into a header, where other characters would throw. A token has none of them.
    this.#token = token.trim().replace(/[^\w-]/g, "~");
    storage?.setItem("token", this.#token);
    if (!this.#socket) this.#connect();
  }

  async #connect() {
    // A browser waits ever longer between failed WebSockets, and never says why one failed. This does neither.
    const headers = this.#token ? { Authorization: `Bearer ${this.#token}` } : {};
    const [status, why] = await fetch("admission", { headers, signal: AbortSignal.timeout(GIVE_UP_MS) })
      .then(async (response) => [response.status, await response.text()])
      .catch(() => [0, ""]);
    if (this.#socket) return;
    if (status !== 200) {
      this.#emit("link", { state: status === 401 ? "locked" : "down", why });
      if (status !== 401) setTimeout(() => this.#connect(), RETRY_MS);
      return;
    }
    const address = new URL("socket", location.href).href.replace(/^http/, "ws");
    const socket = (this.#socket = new WebSocket(address, ["downbow", ...(this.#token ? [`token.${this.#token}`] : [])]));
    this.#heardMs = performance.now();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.#emit("job", null);
    socket.onclose = () => this.#drop();
    socket.onmessage = ({ data }) => {
      try {
        for (const [topic, content] of messages(data)) this.#take(topic, content);
      } finally {
        socket.send("more");
      }
    };
  }

  #take(topic, content) {
    if (topic === "reply") {
      const { resolve, reject } = this.#waiting.get(content.id) ?? {};
      this.#waiting.delete(content.id);
      return content.error === null ? resolve?.(content.result) : reject?.(new Error(content.error));
    }
    this.#emit(topic, content);
    if (topic === "state") {
      this.#heardMs = performance.now();
      if (this.latest("link")?.state !== "up") this.#emit("link", { state: "up" });
    }
  }

  #drop() {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
    for (const { reject } of this.#waiting.values()) reject(new Error("The connection was lost before the answer came."));
    this.#waiting.clear();
    this.#emit("link", { state: "down" });
    setTimeout(() => this.#connect(), RETRY_MS);
  }

  #emit(topic, content) {
    this.#latest.set(topic, content);
    for (const listener of [...(this.#listeners.get(topic) ?? [])]) {
      try {
        listener(content);
      } catch (error) {
        reportError(error); // One broken display must not stop the others.
      }
    }
  }
}
