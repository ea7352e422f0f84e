// Stepping through an AssistQ question, and showing a candidate's controls on the photo.
// The server draws every step. Gradio provides `element`.
function go(button) {
  const steps = [...element.querySelectorAll(".step")];
  steps.forEach((step, n) => (step.hidden = n !== +button.dataset.go));
  const shown = steps[+button.dataset.go];
  const same = shown.querySelector(`[data-way="${button.dataset.way}"]:enabled`);
  (same ?? shown.querySelector("[data-way]:enabled")).focus({ preventScroll: true });
}

function select(row) {
  const step = row.closest(".step");
  const named = row.dataset.controls.split(" ");
  for (const other of step.querySelectorAll("[data-controls]")) other.setAttribute("aria-pressed", other === row);
  for (const box of step.querySelectorAll("[data-control]")) {
    box.classList.toggle("chosen", named.includes(box.dataset.control));
  }
}

element.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-go]");
  const box = target.closest("[data-control]");
  const rows = [...(target.closest(".step")?.querySelectorAll("[data-controls]") ?? [])];
  const row = box
    ? rows.find((each) => each.dataset.controls.split(" ").includes(box.dataset.control))
    : target.closest("[data-controls]");
  if (button) go(button);
  else if (row) select(row);
});
