// Adding, moving, resizing, renaming and deleting boxes, by pointer or keyboard.
const SMALLEST_DRAG = 8; // pixels of the screen; less is a click
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class Editor {
  buttons = [];
  chosen = null;
  whole = false;
  active = false;

  // `report` gets the buttons after each change.
  constructor(picture, list, report) {
    Object.assign(this, { picture, list, report });
    picture.addEventListener("pointerdown", (event) => this.active && this.grab(event));
    picture.addEventListener("pointermove", (event) => this.drag && this.pull(event));
    picture.addEventListener("pointerup", () => this.drag && this.release());
    picture.addEventListener("pointercancel", () => this.drag && this.release());
    picture.addEventListener("keydown", (event) => this.active && this.chosen && this.press(event));
    picture.addEventListener("focusin", ({ target }) => this.active && target.button && this.choose(target.button));
  }

  load(state) {
    this.buttons = structuredClone(state.buttons);
    this.chosen = this.view = null;
    this.listNames();
  }

  draw(state = this.state) {
    this.state = state;
    this.view ??= viewOf(this.whole ? [] : this.buttons.map(({ box }) => box), state.size);
    const focused = this.picture.contains(document.activeElement);
    const { layer, unit } = backdrop(this.picture, state, this.buttons, this.view);
    this.unit = unit;
    for (const button of this.buttons) {
      const kind = button === this.chosen ? "box chosen" : "box";
      const node = rect(button.box, { class: kind, tabindex: 0, role: "button", "aria-label": `Box of ${button.name}` });
      layer.append(Object.assign(node, { button }));
      if (button === this.chosen && focused) node.focus({ preventScroll: true });
      if (button === this.chosen || button.box[2] / unit > 3 * button.name.length) layer.append(tag(button.name, button.box, unit, 10));
    }
    if (this.chosen) {
      const [x, y, w, h] = this.chosen.box;
      layer.append(rect(grown([x + w + 3 * unit, y + h + 3 * unit, 0, 0], 6 * unit), { class: "corner" }));
    }
    [...this.list.children].forEach((row, n) => row.classList.toggle("chosen", this.buttons[n] === this.chosen));
  }

  listNames() {
    const rows = this.buttons.map((button) => {
      const name = html("input", { value: button.name, maxlength: 80, "aria-label": "Name of the button" });
      const remove = html("button", { type: "button", "aria-label": `Delete ${button.name}` }, "✕");
      name.onfocus = () => this.choose(button);
      name.onchange = () => (name.value = button.name);
      name.oninput = () => {
        button.name = name.value.trim() || button.name;
        remove.ariaLabel = `Delete ${button.name}`;
        this.changed();
      };
      remove.onclick = () => this.remove(button);
      return html("li", {}, name, remove);
    });
    this.list.replaceChildren(...rows);
  }

  choose(button) {
    if (button === this.chosen) return;
    this.chosen = button;
    this.draw();
  }

  changed() {
    this.draw();
    this.report(this.buttons.map(({ name, box }) => [name, ...box.map(Math.round)]));
  }

  add(box) {
    const [x, y, w, h] = this.view;
    this.buttons.push((this.chosen = { name: "new button", box: box ?? grown([x + w / 2, y + h / 2, 0, 0], w / 30) }));
    this.listNames();
    this.changed();
    this.list.lastChild.firstChild.focus();
    this.list.lastChild.firstChild.select();
  }

  remove(button) {
    const at = this.buttons.indexOf(button);
    this.buttons.splice(at, 1);
    this.chosen = null;
    this.listNames();
    this.changed();
    (this.list.children[at] ?? this.list.lastChild)?.lastChild.focus({ preventScroll: true });
  }

  toggleWhole() {
    this.whole = !this.whole;
    this.view = null;
    this.draw();
  }

  point(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.picture.getScreenCTM().inverse());
    return [x, y];
  }

  // Moves or resizes the chosen box from where it was, and keeps it on the photo.
  shift([x, y, w, h], [across, down], resize) {
    const [width, height] = this.state.size ?? [Infinity, Infinity];
    const least = 6 * this.unit;
    this.chosen.box = resize
      ? [x, y, Math.max(1, clamp(w + across, least, width - x)), Math.max(1, clamp(h + down, least, height - y))]
      : [clamp(x + across, 0, width - w), clamp(y + down, 0, height - h), w, h];
  }

  grab(event) {
    const resize = event.target.matches(".corner");
    if (!resize) this.chosen = event.target.button ?? null;
    this.drag = { from: this.point(event), box: this.chosen?.box, resize };
    this.picture.setPointerCapture(event.pointerId);
    event.preventDefault();
    this.draw();
    this.picture.querySelector(".chosen")?.focus({ preventScroll: true });
  }

  pull(event) {
    const [drag, to] = [this.drag, this.point(event)];
    const moved = to.map((value, axis) => value - drag.from[axis]);
    drag.moved ||= Math.hypot(...moved) > (drag.box ? 2 : SMALLEST_DRAG) * this.unit;
    if (!drag.moved) return;
    if (drag.box) this.shift(drag.box, moved, drag.resize);
    this.draw();
    if (drag.box) return;
    const inside = (point) => [...point.map((value, axis) => clamp(value, 0, this.state.size?.[axis] ?? Infinity)), 0, 0];
    drag.drawn = around([inside(drag.from), inside(to)]);
    this.picture.lastChild.append(rect(drag.drawn, { class: "box chosen" }));
  }

  release() {
    const { moved, drawn, box } = this.drag;
    this.drag = null;
    if (drawn && Math.min(drawn[2], drawn[3]) > Math.max(1, 4 * this.unit)) this.add(drawn);
    else if (moved && box) this.changed();
    else this.draw();
  }

  press(event) {
    if (event.key in ARROWS) {
      this.shift(this.chosen.box, ARROWS[event.key].map((step) => 4 * step * this.unit), event.shiftKey);
      this.changed();
    } else if (event.key === "Delete" || event.key === "Backspace") this.remove(this.chosen);
    else if (event.key === "Enter") this.list.children[this.buttons.indexOf(this.chosen)].firstChild.focus();
    else return;
    event.preventDefault();
  }
}
