// What a plan quotes from the manual: its title, warnings and answer, its page, and the other sections on offer.
// A place is [page, box], with the box in shares of the page's width and height.
const NARROWEST_VIEW = 0.7; // of a page's width
const VIEW_SHAPE = 0.6; // a view's height over its width, at least

function drawFindings(root, plan) {
  const one = (selector) => root.querySelector(selector);
  one(".title").textContent = plan?.source ?? "";
  one(".answer").textContent = plan?.answer ?? "";
  one(".warnings").replaceChildren(...(plan?.warnings ?? []).map((text) => html("li", {}, text)));
  const others = (plan?.alternatives ?? []).map(({ title, pages, section }) =>
    html("button", { type: "button", "data-do": "other", "data-section": section }, pages.length ? `${title} (page ${pages[0]})` : title),
  );
  one(".others").replaceChildren(...(others.length ? [plan.found ? "Or see:" : "Nearest:", ...others] : []));
}

// The lines to highlight: a step's, or else the answer's, or else the whole procedure's.
function placesOf(plan, step) {
  if (step) return step.places;
  return plan?.answer ? plan.places : (plan?.steps.flatMap(({ places }) => places) ?? []);
}

// Shows the first place's page, close up. It stays hidden until the server has a picture of that page.
function drawPage(figure, pages, places) {
  const number = places[0]?.[0];
  const page = pages[number];
  figure.hidden = !page;
  if (!page) return;
  const boxes = places.filter(([own]) => own === number).map(([, box]) => box.map((share, n) => share * page.size[n % 2]));
  const [x, y, w, h] = grown(around(boxes), 0.04 * page.size[0]);
  const width = Math.max(w, NARROWEST_VIEW * page.size[0]);
  const height = Math.max(h, VIEW_SHAPE * width);
  const view = [clamp(x + (w - width) / 2, 0, page.size[0] - width), clamp(y + (h - height) / 2, 0, page.size[1] - height), width, height];
  const { layer } = backdrop(figure.querySelector("svg"), page, [], view);
  layer.append(...boxes.map((box) => rect(grown(box, box[3] / 6), { class: "mark" })));
  Object.assign(figure.querySelector("a"), { href: page.picture, textContent: `Open page ${number}` });
}
