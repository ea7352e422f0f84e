// Walks through a plan, which the server sends as JSON. Gradio provides `element`.
const LEAD_IN = 0.15; // seconds of video before a step's words
const LEAD_OUT = 0.5; // and after them, in which the press ends
const ROLES = { appliance: /\.zip$/i, buttons: /\.csv$/i, photo: /\.(jpe?g|png|hei[cf]|avif|webp|tiff?|bmp|gif)$/i };

const root = element.querySelector(".guide");
const one = (selector) => root.querySelector(selector);
const show = (selector, shown) => one(selector).toggleAttribute("hidden", !shown);
const say = (selector, text) => one(selector).textContent !== (text ?? "") && (one(selector).textContent = text ?? "");
const [picture, video] = [one(".picture"), one("video")];
const visit = new Visit(root, "guide", (changed) => {
  if (changed.includes("state")) receive(JSON.parse(visit.parts.state));
  if (changed.includes("guide-status")) one("#guide-status .error")?.scrollIntoView({ block: "nearest" });
});
const editor = new Editor(picture, one(".names"), (buttons) => visit.revise("edit", { buttons, layout: state.layout }));
const keep = savedAppliances(one(".saved"), (file) => visit.add("appliance", file));
let state = { buttons: [], pages: {}, notes: [] };
let [mode, at, stopAt, followed, speaking] = ["buttons", 0, null, 0, false];

const steps = () => state.plan?.steps ?? [];
const needed = () => steps().filter(({ optional }) => !optional);
// The nearest step that way which is not optional, or else one place past the last or the first.
const neighbour = (from, way) => (steps()[from + way]?.optional ? neighbour(from + way, way) : from + way);
const boxesOf = (step) => step.buttons.filter(({ box }) => box).map(({ box }) => box);
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const clock = (time) => `${Math.floor(time / 60)}:${`${Math.floor(time % 60)}`.padStart(2, "0")}`;

function receive(next) {
  const before = state;
  state = next;
  const inHand = editor.drag || visit.outbox.length || one(".columns").contains(document.activeElement);
  const samePanel = state.layout === before.layout && state.picture === before.picture && (inHand || same(state.buttons, editor.buttons));
  if (!samePanel) editor.load(state);
  if (state.video !== before.video) state.video ? (video.src = state.video) : video.removeAttribute("src");
  if (state.asked !== before.asked) mode = state.asked ? "steps" : "buttons";
  const answered = state.plan && !same(state.plan, before.plan);
  const asked = answered && state.asked !== followed;
  if (answered) [at, followed] = [needed().length ? neighbour(-1, 1) : 0, state.asked];
  if (asked && !needed().length) mode = "overview";
  const place = stored("sessionStorage", "guide place"); // where the visitor was before a reload
  if (asked && same(place?.plan, state.plan)) ({ mode, at } = place);
  draw(samePanel && editor.active);
  if (steps().length && (answered || state.video !== before.video)) cue(false);
  if (asked && state.plan.found) arrive();
}

// Brings a new plan into view. Taking the focus closes a phone's keyboard, and frees the arrow keys.
function arrive() {
  const question = one("[name=question]");
  const typing = document.activeElement.matches("textarea") && (document.activeElement !== question || !same(...[question.value, state.plan.question].map((text) => text.trim().split(/\s+/))));
  if (typing) return;
  one(".sheet").focus({ preventScroll: true });
  one(".sheet").scrollIntoView({ block: innerWidth > 760 ? "nearest" : "start" });
  speak();
}

// With `editing`, the boxes are left as they are: the visitor may be holding one.
function draw(editing = false) {
  const hasPanel = Boolean(state.picture || state.buttons.length);
  const shown = (mode === "buttons" ? hasPanel : state.plan?.found) ? mode : "";
  const guessed = state.plan?.found && state.plan.notes[0]?.startsWith("This is a guess");
  const missed = state.plan && !state.plan.found;
  say(".fault", missed ? state.plan.notes[0] : "");
  say(".notes", [...(state.plan?.notes.slice(missed || guessed ? 1 : 0) ?? state.notes), state.plan ? `Engine: ${state.engine}.` : ""].join(" ").trim());
  show(".sheet", hasPanel || state.plan?.found);
  show(".modes", state.layout && (hasPanel || steps().length));
  show(".picture", hasPanel);
  show("[data-mode=buttons]", hasPanel);
  say(".guess", guessed ? state.plan.notes[0] : "");
  drawFindings(root, state.plan);
  drawPage(one(".manual"), state.pages, shown === "buttons" ? [] : placesOf(state.plan, shown === "steps" && steps()[at]));
  for (const button of root.querySelectorAll("[data-mode]")) {
    button.ariaPressed = button.dataset.mode === shown;
    button.disabled = button.dataset.mode !== "buttons" && !steps().length;
  }
  editor.active = Boolean(shown === "buttons" && state.layout);
  for (const name of ["steps", "overview"]) show(`[data-for=${name}]`, shown === name && (name === "overview" || steps().length));
  show("[data-for=buttons]", editor.active);
  picture.classList.toggle("editing", editor.active);
  if (shown !== "steps" || !steps().length) video.pause();
  if (state.plan) stored("sessionStorage", "guide place", { plan: state.plan, mode, at });
  if (editor.active) return editing || editor.draw(state);
  const view = viewOf([...state.buttons.map(({ box }) => box), ...steps().flatMap(boxesOf)], state.size);
  const canvas = backdrop(picture, state, state.buttons, view);
  if (shown === "overview") drawOverview(canvas, view);
  else if (steps().length) drawStep(canvas, view);
}

function writeStep(step) {
  show(".enlarged", boxesOf(step).length);
  say(".count", step.optional ? "Optional step" : `Step ${step.number} of ${needed().length}`);
  say(".keys", step.buttons.map(({ name }) => name).join(", "));
  say(".instruction", `${step.text} ${step.detail}`.trim());
  say(".source", step.section && step.section !== state.plan.title ? `From “${step.section}”` : "");
  say(".note", step.note);
}

// Every step gets the room of the longest, so that Next stays under the visitor's thumb.
function makeRoom() {
  const now = one(".now");
  now.style.height = "";
  now.style.height = `${Math.max(...steps().map((step) => (writeStep(step), now.offsetHeight)))}px`;
}

function drawStep(canvas, view) {
  const step = steps()[at];
  const boxes = boxesOf(step);
  const [distinct, order] = numbered(boxes.map((box, n) => [box, n + 1]));
  spotlight(canvas, view, distinct, step.note.startsWith("For your value") ? order : []);
  makeRoom();
  writeStep(step);
  if (boxes.length) {
    const [x, y, w, h] = around(boxes);
    backdrop(one(".enlarged"), state, state.buttons, grown([x + w / 2, y + h / 2, 0, 0], 0.85 * Math.max(w, h)));
  }
  one("[data-do=back]").ariaDisabled = neighbour(at, -1) < 0;
  say("[data-do=next]", neighbour(at, 1) < steps().length ? "Next" : "Done");
  show(".film", state.video && step.span);
  say("[data-do=play]", step.span && `▶ Play this step (${step.span.map(clock).join("–")})`);
  show(".scores", step.candidates.length);
  const rows = step.candidates.map(({ name, score }) =>
    html("li", {}, html("span", {}, name), html("meter", { value: score, "aria-hidden": true }), html("span", {}, `${Math.round(100 * score)}%`)),
  );
  one(".scores ol").replaceChildren(...rows);
}

function drawOverview(canvas, view) {
  spotlight(canvas, view, ...numbered(needed().flatMap((step) => boxesOf(step).map((box) => [box, step.number]))));
  const rows = steps().map(({ number, optional, text, detail }, n) =>
    html("button", { type: "button", "data-do": "step", "data-index": n, "data-optional": optional }, html("b", {}, number ?? "optional"), `${text} ${detail}`.trim()),
  );
  one(".all").replaceChildren(...rows.map((row) => html("li", {}, row)));
}

// Winds the video to the current step. It plays only when the visitor has just pressed something.
function cue(play) {
  const span = steps()[at].span;
  video.pause();
  if (!span || !state.video) return;
  video.currentTime = Math.max(0, span[0] - LEAD_IN);
  stopAt = span[1] + LEAD_OUT;
  if (play) video.play().catch(() => {}); // the next step interrupts it
}

function stopAtEnd() {
  if (stopAt !== null && video.currentTime >= stopAt) {
    video.pause();
    stopAt = null;
  }
}

function go(step) {
  if (step < 0) return;
  if (step < steps().length) [mode, at] = ["steps", step];
  else mode = "overview";
  draw();
  if (mode === "steps") cue(!speaking);
  else one("[data-mode=overview]").focus({ preventScroll: true });
  speak();
}

// The first step comes after its warnings. A voice on the device is preferred, since another would be sent the words.
function speak() {
  window.speechSynthesis?.cancel();
  const step = steps()[at];
  if (!speaking || mode !== "steps" || !step) return;
  const warnings = neighbour(at, -1) < 0 ? state.plan.warnings : [];
  const voice = speechSynthesis.getVoices().find(({ lang, localService }) => localService && lang.startsWith("en"));
  for (const words of [...warnings, `${one(".count").textContent}. ${step.text} ${step.detail}`.trim()]) {
    speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(words), { lang: "en" }, voice && { voice }));
  }
}

const actions = {
  other: ({ section }) => visit.send("section", { index: +section }),
  back: () => go(neighbour(at, -1)),
  next: () => go(neighbour(at, 1)),
  step: ({ index }) => (go(+index), one(".sheet").focus({ preventScroll: true })),
  play: () => cue(true),
  speak: () => ((one("[data-do=speak]").ariaPressed = speaking = !speaking), video.pause(), speak()),
  add: () => editor.add(),
  whole: () => (editor.toggleWhole(), (one("[data-do=whole]").ariaPressed = editor.whole)),
  paste: () => ((one("#guide-text").open = true), one("[name=text]").focus()),
  keep: () =>
    visit.download("appliance", (address) => keep(address).catch(() => visit.say("This browser could not keep it: download it instead.", "error"))),
};

root.addEventListener("click", ({ target }) => {
  const chosen = target.closest("button")?.dataset ?? {};
  if (chosen.do) actions[chosen.do](chosen);
  if (chosen.action) visit.send(chosen.action, { index: +chosen.index, role: chosen.role });
  if (chosen.download) visit.download(chosen.download);
  if (!chosen.mode) return;
  mode = chosen.mode;
  draw();
  speak();
});
document.addEventListener("keydown", (event) => {
  const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const free = root.offsetWidth && !event.altKey && !event.metaKey && !event.target.matches("input, textarea, select, video, [role=tab]");
  if (way && free && mode === "steps" && steps()[neighbour(at, way)]) go(neighbour(at, way));
});
visit.acceptDrops((files) => {
  for (const file of files) visit.add(Object.keys(ROLES).find((role) => ROLES[role].test(file.name)) ?? "manual", file);
});
video.addEventListener("timeupdate", stopAtEnd);
video.addEventListener("play", function follow() {
  stopAtEnd();
  if (!video.paused) requestAnimationFrame(follow);
});
new ResizeObserver(() => root.offsetWidth && requestAnimationFrame(() => draw())).observe(one("#guide-question")); // labels keep their size
show("[data-do=speak]", window.speechSynthesis);
