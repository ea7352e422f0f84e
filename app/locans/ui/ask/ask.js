// The Ask tab's pointer and keyboard handling. The server draws the views; this plays spans, moves the
// playhead, and reports an example (`select`), a click or drag (`edit`) or an export (`download`).
// Gradio provides `element`, `props`, `trigger` and `watch`.
const tab = element.closest("#ask");
const player = () => tab.querySelector("video");
const DRAG_PIXELS = 4;

let stopAt = null; // the end of the span that is playing
let drag = null;

function shownWindow() {
  const { from, to } = tab.querySelector(".timeline").dataset;
  return { from: +from, length: to - from };
}

function timeAt(box, x) {
  const { from, length } = shownWindow();
  return from + length * Math.min(1, Math.max(0, (x - box.left) / box.width));
}

function seek(time) {
  stopAt = null;
  if (player()) player().currentTime = time;
}

function play(start, end) {
  const video = player();
  if (!video) return;
  seek(start);
  stopAt = { start, end };
  video.scrollIntoView({ block: "nearest", behavior: "smooth" });
  video.play().catch(() => {}); // a later pause or seek interrupts it
}

function follow() {
  const video = player();
  if (!video || !tab.querySelector(".timeline")) return;
  if (stopAt && video.currentTime >= stopAt.end - 0.03) {
    video.pause();
    seek(Math.max(stopAt.start, stopAt.end - 0.03));
  }
  const { from, length } = shownWindow();
  tab.style.setProperty("--playhead", (video.currentTime - from) / length);
}

function animate() {
  follow();
  if (player() && !player().paused) requestAnimationFrame(animate);
}

// Media events do not bubble, so they are caught on the way down.
tab.addEventListener("play", animate, true);
for (const name of ["timeupdate", "loadstart"]) tab.addEventListener(name, follow, true);
tab.addEventListener("seeking", ({ target }) => {
  if (stopAt && (target.currentTime < stopAt.start - 0.05 || target.currentTime > stopAt.end)) stopAt = null;
}, true);

// A new result moves a paused player to where the answer is.
let cued = null;
function cue() {
  const start = tab.querySelector("[data-cue]")?.dataset.start;
  const place = start && player() && `${player().src} ${start}`;
  if (place && place !== cued && player().paused) seek(+start + 0.01);
  cued = place;
  follow();
}
new MutationObserver(cue).observe(tab, { subtree: true, childList: true, attributeFilter: ["data-start", "data-from"] });

tab.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || drag?.moved) return;
  const data = button.dataset;
  if (data.start) play(+data.start, +data.end);
  if (data.seek) seek(+data.seek);
  if (data.example) {
    trigger("select", { index: +data.example });
    window.scrollTo({ top: 0, behavior: "smooth" });
  }
  if (data.export) trigger("download", { kind: data.export, several: "several" in data });
  if (data.action) {
    const time = player()?.currentTime ?? 0;
    trigger("edit", { action: data.action, index: +data.index, start: +data.start, end: +data.end, time });
  }
});

tab.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && event.target.matches(".strip") && player()) {
    event.preventDefault();
    seek(player().currentTime + (step * shownWindow().length) / (event.shiftKey ? 10 : 100));
  } else if (["Delete", "Backspace"].includes(event.key) && event.target.matches(".human .bar")) {
    trigger("edit", { action: "unmark", index: +event.target.dataset.index });
  }
});

// A drag draws a new span, or from a boundary's edge, moves that edge.
tab.addEventListener("pointerdown", (event) => {
  const track = event.target.closest("[data-drag]");
  drag = null;
  if (!track || event.button) return;
  const bar = event.target.closest(".bar")?.dataset;
  const edge = event.target.dataset.edge;
  const box = track.getBoundingClientRect(); // kept, since the track may be drawn anew during the drag
  const anchor = edge ? +bar[edge === "start" ? "end" : "start"] : timeAt(box, event.clientX);
  drag = { track, box, anchor, x: event.clientX, onBar: !!bar, index: bar && +bar.index, moved: false };
});

const dragged = (x) => [drag.anchor, timeAt(drag.box, x)].sort((a, b) => a - b);

window.addEventListener("pointermove", (event) => {
  if (!drag || !event.buttons || !(drag.moved ||= Math.abs(event.clientX - drag.x) > DRAG_PIXELS)) return;
  const [start, end] = dragged(event.clientX);
  const { from, length } = shownWindow();
  tab.dataset.dragging = drag.track.dataset.drag;
  tab.style.setProperty("--drag-left", (start - from) / length);
  tab.style.setProperty("--drag-width", (end - start) / length);
});

function release(event) {
  delete tab.dataset.dragging;
  if (!drag) return;
  if (event.type === "pointerup") {
    const [start, end] = dragged(event.clientX);
    if (drag.moved && end > start) trigger("edit", { action: drag.track.dataset.drag, index: drag.index, start, end });
    else if (!drag.onBar) seek(start);
  }
  setTimeout(() => (drag = null)); // after the click that follows
}
window.addEventListener("pointerup", release);
window.addEventListener("pointercancel", release);

// The server answers an export with the file's address.
watch("value", () => {
  if (props.value) Object.assign(document.createElement("a"), { href: props.value, download: "" }).click();
});
