// Playing spans, and moving the playhead. Gradio provides `element`.
const tab = element.querySelector(".visit");
const player = () => tab.querySelector("#player video");
const NEAR = 0.03; // seconds before a span's end at which it stops, so that the next shot does not show

let playing = []; // the span that is playing, and those that follow it

function shownWindow() {
  const { from, to } = tab.querySelector(".timeline").dataset;
  return { from: +from, length: to - from };
}

function seek(time) {
  playing = [];
  if (player()) player().currentTime = time;
}

function play(spans) {
  const video = player();
  if (!video) return;
  seek(spans[0].start);
  playing = spans;
  video.scrollIntoView({ block: "nearest", behavior: "smooth" });
  video.play().catch(() => {}); // a later pause or seek interrupts it
}

function follow() {
  const video = player();
  if (!video || !tab.querySelector(".timeline")) return;
  const [span, ...rest] = playing;
  if (span && video.currentTime >= span.end - NEAR) {
    if (rest.length) return play(rest);
    video.pause();
    seek(Math.max(span.start, span.end - NEAR));
  }
  const { from, length } = shownWindow();
  tab.querySelector("#timeline").style.setProperty("--playhead", (video.currentTime - from) / length);
  followTranscript(video.currentTime);
}

function animate() {
  follow();
  if (player() && !player().paused) requestAnimationFrame(animate);
}

// A new result moves a paused player to where the answer is.
let cued = null;
function cue() {
  const { start, cue } = tab.querySelector("[data-cue]")?.dataset ?? {};
  const place = start && player() && `${player().src} ${cue} ${start}`;
  if (place && place !== cued && player().paused) seek(+start + 0.01);
  cued = place;
  follow();
}

// Media events do not bubble, so they are caught on the way down.
const screen = tab.querySelector("#player");
screen.addEventListener("play", animate, true);
for (const name of ["timeupdate", "loadstart"]) screen.addEventListener(name, follow, true);
screen.addEventListener("seeking", ({ target }) => {
  const [span] = playing;
  if (span && (target.currentTime < span.start - 0.05 || target.currentTime > span.end)) playing = [];
}, true);
