// Makes an element's contents match new HTML, and keeps every node that is still wanted. So a redraw takes
// away no focus, no scroll position, no playing video, and no button between a press and its release.
const keyOf = (node) => `${node.nodeName} ${node.id ?? ""} ${node.classList?.[0] ?? ""}`;

function patch(target, markup) {
  patchChildren(target, Object.assign(document.createElement("template"), { innerHTML: markup }).content);
}

function patchChildren(target, source) {
  const spare = new Map();
  for (const node of target.childNodes) (spare.get(keyOf(node)) ?? spare.set(keyOf(node), []).get(keyOf(node))).push(node);
  const pairs = [...source.childNodes].map((next) => [spare.get(keyOf(next))?.shift(), next]);
  for (const node of [...spare.values()].flat()) node.remove();
  let place = target.firstChild;
  for (const [kept, next] of pairs) {
    // Text gives way, since moving an element would blur it.
    while (kept?.nodeType === Node.ELEMENT_NODE && place.nodeType === Node.TEXT_NODE) {
      const text = place;
      place = place.nextSibling;
      text.remove();
    }
    if (kept && kept === place) place = place.nextSibling;
    else target.insertBefore(kept ?? next, place);
    if (kept) patchNode(kept, next);
  }
}

function patchNode(node, next) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.data !== next.data && (node.data = next.data);
  // A drawer stays as the visitor left it, until the server changes its mind.
  if (node.matches("details") && node.dataset.open === next.dataset.open) next.open = node.open;
  for (const { name } of [...node.attributes]) if (!next.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, next);
}

// Gives each named field the value that its markup has.
function resetFields(root) {
  for (const field of root.querySelectorAll("[name]")) {
    if (field.type === "checkbox") field.checked = field.defaultChecked;
    else if (field.options) field.selectedIndex = Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
    else if (field.value !== field.defaultValue && !field.matches("[type=number]:focus")) field.value = field.defaultValue;
  }
}
