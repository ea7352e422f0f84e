// Walks through a plan. The server sends its state as JSON, and this reports an example (`select`), another
// section (`apply`), changed boxes (`edit`) or an export (`download`).
// Gradio provides `element`, `props`, `trigger` and `watch`.
const LEAD_IN = 0.15; // seconds of video before a step's words
const LEAD_OUT = 0.5; // and after them, in which the press ends

function start(root) {
  const one = (selector) => root.querySelector(selector);
  const show = (selector, shown) => one(selector).toggleAttribute("hidden", !shown);
  const say = (selector, text) => one(selector).textContent !== (text ?? "") && (one(selector).textContent = text ?? "");
  const [picture, video] = [one(".picture"), one("video")];
  const editor = new Editor(picture, one(".names"), (buttons) => trigger("edit", { buttons }));
  let state = { order: -Infinity, buttons: [], pages: {}, notes: [], suggestions: [] };
  let [mode, at, stopAt, followed] = ["buttons", 0, null, 0];

  const steps = () => state.plan?.steps ?? [];
  const needed = () => steps().filter(({ optional }) => !optional);
  // The nearest step that way which is not optional, or else one place past the last or the first.
  const neighbour = (from, way) => (steps()[from + way]?.optional ? neighbour(from + way, way) : from + way);
  const boxesOf = (step) => step.buttons.filter(({ box }) => box).map(({ box }) => box);
  const clock = (time) => `${Math.floor(time / 60)}:${`${Math.floor(time % 60)}`.padStart(2, "0")}`;

  function receive(next) {
    if (next.download) html("a", { href: next.download, download: next.download.split("/").pop() }).click();
    if (next.order < state.order) return; // several listeners report, and one was overtaken
    const before = state;
    state = next;
    const samePanel = state.layout === before.layout && state.picture === before.picture;
    if (!samePanel) editor.load(state);
    if (state.video !== before.video) state.video ? (video.src = state.video) : video.removeAttribute("src");
    if (state.asked && state.asked !== before.asked) mode = "steps";
    const answered = state.plan && JSON.stringify(state.plan) !== JSON.stringify(before.plan);
    const asked = answered && state.asked !== followed;
    if (answered) [at, followed] = [needed().length ? neighbour(-1, 1) : 0, state.asked];
    if (asked && !needed().length) mode = "overview";
    draw(samePanel && editor.active);
    if (steps().length && (answered || state.video !== before.video)) cue(false);
    if (asked) one(".sheet").scrollIntoView({ block: "nearest" });
  }

  // With `editing`, the boxes are left as they are: the visitor may be holding one.
  function draw(editing = false) {
    const waiting = state.asked && !state.plan && !state.error;
    const hasPanel = Boolean(state.picture || state.buttons.length);
    const shown = (mode === "buttons" ? hasPanel : state.plan?.found) ? mode : "";
    const guessed = state.plan?.found && state.plan.notes[0]?.startsWith("This is a guess");
    const missed = state.plan && !state.plan.found;
    say(".status", state.stage ? `${state.stage}…` : waiting && state.layout ? "Planning the steps…" : "");
    say(".fault", state.error || (missed ? state.plan.notes[0] : ""));
    say(".notes", [...(state.plan?.notes.slice(missed || guessed ? 1 : 0) ?? state.notes), state.plan ? `Engine: ${state.engine}.` : ""].join(" ").trim());
    show(".fault", state.error || missed);
    show(".welcome", !state.brought);
    show(".sheet", hasPanel || state.plan?.found);
    show(".modes", state.layout && (hasPanel || steps().length));
    show(".picture", hasPanel);
    show("[data-mode=buttons]", hasPanel);
    say(".guess", guessed ? state.plan.notes[0] : "");
    show(".guess", guessed);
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
    drawSuggestions();
    if (editor.active) return editing || editor.draw(state);
    const view = viewOf([...state.buttons.map(({ box }) => box), ...steps().flatMap(boxesOf)], state.size);
    const canvas = backdrop(picture, state, state.buttons, view);
    if (shown === "overview") drawOverview(canvas, view);
    else if (steps().length) drawStep(canvas, view);
  }

  function drawSuggestions() {
    if (one(".suggestions").children.length === state.suggestions.length) return;
    const buttons = state.suggestions.map((text, index) => html("button", { type: "button", "data-do": "example", "data-index": index }, text));
    one(".suggestions").replaceChildren(...buttons);
  }

  function drawStep(canvas, view) {
    const step = steps()[at];
    const boxes = boxesOf(step);
    const [distinct, order] = numbered(boxes.map((box, n) => [box, n + 1]));
    spotlight(canvas, view, distinct, step.note.startsWith("For your value") ? order : []);
    show(".enlarged", boxes.length);
    if (boxes.length) {
      const [x, y, w, h] = around(boxes);
      backdrop(one(".enlarged"), state, state.buttons, grown([x + w / 2, y + h / 2, 0, 0], 0.85 * Math.max(w, h)));
    }
    say(".count", step.optional ? "Optional step" : `Step ${step.number} of ${needed().length}`);
    say(".keys", step.buttons.map(({ name }) => name).join(", "));
    say(".instruction", `${step.text} ${step.detail}`.trim());
    say(".source", step.section && step.section !== state.plan.title ? `From “${step.section}”` : "");
    say(".note", step.note);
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
    if (mode === "steps") cue(true);
    else one("[data-mode=overview]").focus({ preventScroll: true });
  }

  const actions = {
    example: ({ index }) => trigger("select", { index: Number(index ?? 0) }),
    other: ({ section }) => trigger("apply", { section: Number(section) }),
    back: () => go(neighbour(at, -1)),
    next: () => go(neighbour(at, 1)),
    step: ({ index }) => (go(Number(index)), one("[data-for=steps]").focus({ preventScroll: true })),
    play: () => cue(true),
    card: () => trigger("download", { kind: "card" }),
    save: () => trigger("download", { kind: "buttons" }),
    add: () => editor.add(),
    whole: () => (editor.toggleWhole(), (one("[data-do=whole]").ariaPressed = editor.whole)),
  };

  root.addEventListener("click", ({ target }) => {
    const chosen = target.closest("button")?.dataset ?? {};
    if (chosen.do) actions[chosen.do](chosen);
    if (!chosen.mode) return;
    mode = chosen.mode;
    draw();
  });
  root.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && mode === "steps" && steps()[neighbour(at, step)] && event.target !== video) go(neighbour(at, step));
  });
  video.addEventListener("timeupdate", stopAtEnd);
  video.addEventListener("play", function follow() {
    stopAtEnd();
    if (!video.paused) requestAnimationFrame(follow);
  });
  window.addEventListener("resize", () => draw()); // labels keep their size on the screen
  watch("value", () => props.value && receive(JSON.parse(props.value)));
  if (props.value) receive(JSON.parse(props.value));
}

// The view is another component, which can be mounted a moment later.
(function whenMounted() {
  const root = document.querySelector("#guide-view .guide");
  if (root) start(root);
  else requestAnimationFrame(whenMounted);
})();
