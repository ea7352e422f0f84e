// The Ask tab's pointer and keyboard handling. The server draws the parts, and this sends it the actions.
const DRAG_PIXELS = 4;
const SUBTITLES = /\.(srt|vtt|ass|ssa|sbv|ttml|dfxp)$/i;
// What an action changes, which is then brought into view.
const CHANGES = { ask: "#answer", example: "#answer", reopen: "#answer", compare: ".compare", sweep: ".sweep .track" };

let drag = null;
let awaited = null;
let lastError = null;

const visit = new Visit(tab, "ask", (changed) => {
  if (changed.includes("transcript")) searchTranscript();
  cue();
  if (visit.outbox.length) return;
  if (awaited) reveal(tab.querySelector(awaited));
  const error = tab.querySelector("#answer > .error");
  if (error !== lastError) reveal(error);
  [awaited, lastError] = [null, error];
});
const recording = camera((file) => visit.add("video", file));

visit.acceptDrops((files) => {
  const [video, subtitles] = [false, true].map((wanted) => files.find(({ name }) => SUBTITLES.test(name) === wanted));
  if (video) visit.add("video", video);
  if (subtitles) visit.add("subtitles", subtitles);
});

// Scrolls only if too little of it shows. On a phone, the player covers the top of the screen.
function reveal(part) {
  if (!part) return;
  const { top, height } = part.getBoundingClientRect();
  const covered = parseFloat(getComputedStyle(part).scrollMarginTop);
  if (top < covered - 40 || top + Math.min(height, 200) > innerHeight) part.scrollIntoView({ block: height < innerHeight - covered ? "nearest" : "start" });
}

function act(action, details) {
  awaited = CHANGES[action];
  if (action === "example") window.scrollTo({ top: 0 });
  visit.send(action, details);
}

const spanOf = ({ dataset }) => ({ start: +dataset.start, end: +dataset.end });

tab.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || drag?.moved) return;
  const data = button.dataset;
  if (data.start) play([spanOf(button)]);
  if ("playAll" in data) play([...button.closest(".matches").querySelectorAll("[data-start]")].map(spanOf));
  if (data.seek) seek(+data.seek);
  if (data.camera) recording[data.camera]();
  if (data.download) visit.download(data.download);
  if (data.action) act(data.action, { index: +data.index, ...spanOf(button), time: player()?.currentTime ?? 0 });
});

tab.addEventListener("change", ({ target }) => target.name === "number" && target.value && act("go", { index: Math.round(target.value) }));

tab.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target.matches(".strip") && player()) {
    event.preventDefault();
    seek(player().currentTime + (step * shownWindow().length) / (event.shiftKey ? 10 : 100));
  } else if (["Delete", "Backspace"].includes(event.key) && event.target.matches(".human .bar")) {
    act("unmark", { index: +event.target.dataset.index });
  }
});

function timeAt(box, x) {
  const { from, length } = shownWindow();
  return from + length * Math.min(1, Math.max(0, (x - box.left) / box.width));
}

// A drag draws a new span, or from a boundary's edge, moves that edge.
tab.addEventListener("pointerdown", (event) => {
  const track = event.target.closest("[data-drag]");
  drag = null;
  if (!track || event.button) return;
  const bar = event.target.closest(".bar")?.dataset;
  const edge = event.target.dataset.edge;
  const box = track.getBoundingClientRect();
  const anchor = edge ? +bar[edge === "start" ? "end" : "start"] : timeAt(box, event.clientX);
  drag = { action: track.dataset.drag, box, anchor, x: event.clientX, onBar: !!bar, index: bar && +bar.index, moved: false };
});

const dragged = (x) => [drag.anchor, timeAt(drag.box, x)].sort((a, b) => a - b);

window.addEventListener("pointermove", (event) => {
  if (!drag || !event.buttons || !(drag.moved ||= Math.abs(event.clientX - drag.x) > DRAG_PIXELS)) return;
  const [start, end] = dragged(event.clientX);
  const { from, length } = shownWindow();
  tab.dataset.dragging = drag.action;
  tab.style.setProperty("--drag-left", (start - from) / length);
  tab.style.setProperty("--drag-width", (end - start) / length);
});

function release(event) {
  delete tab.dataset.dragging;
  const ended = drag;
  if (!ended) return;
  if (event.type === "pointerup") {
    const [start, end] = dragged(event.clientX);
    if (ended.moved && end > start) act(ended.action, { index: ended.index, start, end });
    else if (!ended.onBar) seek(start);
  }
  setTimeout(() => drag === ended && (drag = null)); // after the click that follows
}
window.addEventListener("pointerup", release);
window.addEventListener("pointercancel", release);
