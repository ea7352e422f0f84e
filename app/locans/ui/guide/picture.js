// Drawing the panel, in the photo's own pixels. A box is [x, y, w, h]. Users' text only ever becomes text nodes.
const WIDEST = 2.1; // a view's width over its height, at most
const TAG_PIXELS = 13;

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const rect = ([x, y, width, height], attributes) => svg("rect", { x, y, width, height, ...attributes });
const grown = ([x, y, w, h], margin) => [x - margin, y - margin, w + 2 * margin, h + 2 * margin];
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

function around(boxes) {
  const [left, top] = [0, 1].map((axis) => Math.min(...boxes.map((box) => box[axis])));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...boxes.map((box) => box[axis] + box[axis + 2])));
  return [left, top, right - left, bottom - top];
}

// The part of the photo that holds these boxes, with room around them.
function viewOf(boxes, size) {
  if (!boxes.length) return [0, 0, ...(size ?? [16, 9])];
  const tight = around(boxes);
  const [x, y, w, h] = grown(tight, Math.max(0.08 * Math.max(tight[2], tight[3]), Math.min(...boxes.map((b) => b[3]))));
  const [width, height] = [Math.max(w, h), Math.max(h, w / WIDEST)];
  const view = [x + (w - width) / 2, y + (h - height) / 2, width, height];
  for (const axis of size ? [0, 1] : []) {
    view[axis + 2] = Math.min(view[axis + 2], size[axis]);
    view[axis] = clamp(view[axis], 0, size[axis] - view[axis + 2]);
  }
  return view;
}

// Shows `view` of the photo, or without a photo a diagram of its buttons. The photo's node is kept, so it
// does not blink. Gives the layer to draw on, and the photo's pixels to one of the screen.
function backdrop(target, { picture, size }, buttons, view) {
  target.setAttribute("viewBox", view.join(" "));
  if (!target.firstChild) target.append(svg("image", {}), svg("g", {}));
  const [image, layer] = target.children;
  image.toggleAttribute("hidden", !picture);
  if (picture && image.getAttribute("href") !== picture) fill(image, { href: picture, width: size[0], height: size[1] }, []);
  layer.replaceChildren();
  for (const { name, box } of picture ? [] : buttons) {
    const letters = Math.min(box[3] / 2.5, (1.6 * box[2]) / name.length);
    layer.append(rect(box, { class: "key", rx: box[3] / 6 }), centred(name, box, letters));
  }
  return { layer, unit: 1 / (target.getScreenCTM()?.a || 1) };
}

function centred(text, [x, y, w, h], size) {
  const place = { x: x + w / 2, y: y + h / 2, "text-anchor": "middle", "dominant-baseline": "central" };
  return svg("text", { ...place, "font-size": size }, text);
}

// A label that sits on the top edge of a box.
function tag(text, [x, y, w], unit, pixels = TAG_PIXELS) {
  const size = pixels * unit;
  const [width, height] = [size * (0.62 * text.length + 0.9), size * 1.5];
  const box = [x + (w - width) / 2, y - height - 2 * unit, width, height];
  return svg("g", { class: "tag" }, rect(box, { rx: size / 3 }), centred(text, box, size));
}

// Darkens all but the boxes. `labels` has a text, or none, for each.
function spotlight({ layer, unit }, view, boxes, labels) {
  if (!boxes.length) return;
  const holes = boxes.map((box) => grown(box, 0.14 * Math.min(box[2], box[3])));
  const rounded = (box, attributes) => rect(box, { rx: 0.25 * Math.min(box[2], box[3]), ...attributes });
  const all = grown(view, view[2] + view[3]);
  const mask = svg("mask", { id: "guide-holes" }, rect(all, { fill: "#fff" }), ...holes.map((box) => rounded(box, { fill: "#000" })));
  layer.append(mask, rect(all, { class: "shade", mask: "url(#guide-holes)" }));
  layer.append(...holes.map((box) => rounded(box, { class: "ring" })));
  layer.append(...holes.flatMap((box, n) => (labels[n] ? [tag(labels[n], box, unit)] : [])));
}

// Each distinct box once, with the numbers that it has: [boxes, labels].
function numbered(pairs) {
  const numbers = new Map();
  for (const [box, number] of pairs) numbers.set(`${box}`, new Set(numbers.get(`${box}`)).add(number));
  return [[...numbers.keys()].map((key) => key.split(",").map(Number)), [...numbers.values()].map((set) => [...set].join(", "))];
}
