// The browser's side of a visit. Actions wait in an outbox and go one request at a time, so they arrive in
// order, and each answer is newer than the last. What gets no answer is sent again; the server applies it once.
const RETRY_MS = 1000;
const TYPING_MS = 150; // of quiet before typed text is sent
const ANSWER_MS = 60000; // after which a request counts as lost
const MOST_SENT = 50; // actions in one request

const randomId = () => [...crypto.getRandomValues(new Uint8Array(16))].map((n) => n.toString(16).padStart(2, "0")).join("");
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

// Reads, or with a value writes. Where a browser forbids storage, a visit lasts as long as its page.
function stored(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`locans ${key}`, JSON.stringify(value));
    return JSON.parse(window[storage].getItem(`locans ${key}`));
  } catch {
    return value;
  }
}

// Inside huggingface.co, these charge ZeroGPU's time to the visitor's account.
function quotaHeaders() {
  if (!window.supports_zerogpu_headers || !location.hostname.endsWith(".hf.space")) return {};
  const { port1, port2 } = new MessageChannel();
  window.parent.postMessage("zerogpu-headers", "https://huggingface.co", [port2]);
  return Promise.race([new Promise((give) => (port1.onmessage = ({ data }) => give(data))), sleep(RETRY_MS)]);
}

class Refusal extends Error {}

class Visit {
  shown = {};
  parts = {};
  wanted = new Map(); // downloads that this page asked for, each with what to do with its address

  // `drawn` is called after each answer, with the names of the parts that changed.
  constructor(root, name, drawn) {
    Object.assign(this, { root, name, drawn, address: `gradio_api/visit/${name}`, bar: root.querySelector(".connection") });
    this.secret = stored("localStorage", "secret") ?? stored("localStorage", "secret", randomId());
    this.outbox = stored("sessionStorage", `${name} outbox`) ?? [];
    root.addEventListener("input", ({ target }) => target.matches("[name]:not([type=number])") && this.type(target));
    root.addEventListener("change", ({ target }) => target.dataset.upload && this.choose(target));
    root.addEventListener("click", ({ target }) => target.closest("[data-forget]") && this.forget());
    root.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target.name !== "question" || event.isComposing) return;
      event.preventDefault();
      root.querySelector("[data-action=ask]").click();
    });
    this.bar.querySelector("button").onclick = () => (this.bar.matches(".sending") ? this.uploading.abort() : this.say(""));
    document.addEventListener("visibilitychange", () => document.hidden || this.run());
    this.run();
  }

  send(action, details = {}, pause = 0) {
    const id = randomId();
    this.outbox.push({ ...details, action, id });
    this.keep();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.run(), pause);
    return id;
  }

  type(field) {
    const value = field.type === "checkbox" ? field.checked : (field.value.toWellFormed?.() ?? field.value);
    const about = field.dataset.about; // what the field described when it was typed in
    this.revise("type", { name: field.name, value, about }, field.matches("select, [type=checkbox]") ? 0 : TYPING_MS);
  }

  // For an action that makes the one just before it needless, if that is of the same kind.
  revise(action, details, pause = TYPING_MS) {
    const last = this.outbox.at(-1);
    if (last?.action === action && last.name === details.name && last.about === details.about) this.outbox.pop();
    this.send(action, details, pause);
  }

  choose(input) {
    for (const file of input.files) this.add(input.dataset.upload, file);
    input.value = "";
  }

  add(role, blob) {
    this.send("add", { role, blob });
  }

  download(kind, take = (href) => Object.assign(document.createElement("a"), { href, download: "" }).click()) {
    this.wanted.set(this.send("download", { kind }), take);
  }

  forget() {
    if (confirm("Delete your files, questions and answers on this tab from the server?")) this.send("forget");
  }

  // Files that are dropped anywhere on the tab go to `take`.
  acceptDrops(take) {
    for (const name of ["dragover", "dragleave", "drop"]) {
      this.root.addEventListener(name, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        this.root.classList.toggle("dropping", name === "dragover");
        if (name === "drop") take([...event.dataTransfer.files]);
      });
    }
  }

  keep() {
    const upload = this.outbox.findIndex(({ blob }) => blob); // a reload loses it, and so what relies on it
    stored("sessionStorage", `${this.name} outbox`, upload < 0 ? this.outbox : this.outbox.slice(0, upload));
    this.root.ariaBusy = this.outbox.length > 0;
  }

  async run() {
    this.waiting?.abort();
    if (this.running) return;
    this.running = true;
    do {
      try {
        await (this.outbox[0]?.blob ? this.upload(this.outbox[0]) : this.exchange());
        this.lost = false;
      } catch (error) {
        if (error instanceof Refusal) this.say(error.message, "error");
        else if (error.name !== "AbortError") await this.recover(error);
      }
      this.keep();
    } while (this.outbox.length || this.busy || this.lost);
    this.running = false;
  }

  async recover(error) {
    console.warn(error);
    this.lost = true;
    this.say("The server cannot be reached. Your work is kept, and goes on when it is back.", "offline");
    await sleep(RETRY_MS);
  }

  async exchange() {
    const upload = this.outbox.findIndex(({ blob }) => blob);
    const actions = this.outbox.slice(0, Math.min(MOST_SENT, upload < 0 ? Infinity : upload));
    const after = !actions.length && this.busy && !this.lost ? this.version : null;
    const expected = Boolean(stored("localStorage", `${this.name} kept`));
    this.waiting = after === null ? null : new AbortController(); // an action need not wait for news
    const signal = AbortSignal.any([AbortSignal.timeout(ANSWER_MS), this.waiting?.signal].filter(Boolean));
    const headers = { ...(await quotaHeaders()), "x-visit": this.secret };
    const body = JSON.stringify({ actions, shown: this.shown, after, expected });
    const response = await fetch(this.address, { method: "POST", headers, body, signal });
    if ([429, 502, 503, 504].includes(response.status)) throw new Error("A proxy cannot reach the server.");
    const text = await response.text();
    this.outbox = this.outbox.filter((action) => !actions.includes(action));
    this.busy = this.lost = false;
    if (!response.ok) throw new Refusal(response.status === 413 ? "That is too much text." : text.slice(0, 300));
    if (actions.length || !this.bar.matches(".error")) this.say("");
    this.show(JSON.parse(text));
  }

  show({ parts, shown, version, busy, kept, download }) {
    Object.assign(this, { shown, version, busy, parts: { ...this.parts, ...parts } });
    stored("localStorage", `${this.name} kept`, kept);
    for (const [id, markup] of Object.entries(parts)) {
      const part = this.root.querySelector(`#${id}`);
      if (part) patch(part, markup);
    }
    if (!this.outbox.length) resetFields(this.root); // otherwise the server has yet to hear of some typing
    if (download) this.wanted.get(download[0])?.(download[1]);
    if (download) this.wanted.delete(download[0]);
    queueMicrotask(() => this.drawn(Object.keys(parts))); // so that a fault in it is not taken for a lost connection
  }

  async upload(action) {
    const { blob } = action;
    const request = new XMLHttpRequest();
    const most = +this.bar.dataset.most;
    const refuse = (why) => {
      this.outbox = this.outbox.slice(1).filter((later) => later.action !== "ask"); // it was meant for this file
      throw new Refusal(why);
    };
    if (blob.size > most * 2 ** 20) refuse(`${blob.name} is over the limit of ${most} MB.`);
    await blob.slice(0, 1).arrayBuffer().catch(() => refuse(`${blob.name} cannot be read.`));
    this.uploading = request;
    this.say(`Sending ${blob.name}…`, "sending", 0);
    request.upload.onprogress = ({ loaded, total }) => this.say(`Sending ${blob.name}…`, "sending", loaded / total);
    request.open("POST", `${this.address}/upload?name=${encodeURIComponent(blob.name)}`);
    request.setRequestHeader("x-visit", this.secret);
    const ending = await new Promise((end) => {
      request.onload = request.onerror = request.onabort = ({ type }) => end(type);
      request.send(blob);
    });
    if (ending === "abort") refuse(`${blob.name} was not sent.`);
    if (ending === "error") {
      await fetch("gradio_api/app_id"); // if this fails too, it was the connection, and the file is sent again
      if (action.broken) refuse(`${blob.name} could not be sent. It may be too large for the server.`);
      return (action.broken = true);
    }
    if (request.status !== 200) refuse(request.responseText.slice(0, 300) || `${blob.name} could not be sent.`);
    Object.assign(action, { blob: undefined, file: request.responseText });
    this.say(`Opening ${blob.name}…`, "opening");
  }

  say(text, kind = "", fraction) {
    const [words, button, progress] = this.bar.children;
    Object.assign(this.bar, { hidden: !text, className: `connection ${kind}` });
    words.textContent = text;
    Object.assign(button, { hidden: !["sending", "error"].includes(kind), textContent: kind === "error" ? "Close" : "Cancel" });
    progress.hidden = fraction === undefined;
    progress.value = fraction || 0;
  }
}
