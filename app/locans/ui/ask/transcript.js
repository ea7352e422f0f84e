// The transcript's search, and the mark on the line that is being spoken.
const transcript = tab.querySelector("#transcript");
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/’/g, "'").toLowerCase();

function searchTranscript() {
  const words = folded(transcript.querySelector("input")?.value ?? "").split(/\s+/).filter(Boolean);
  const lines = [...transcript.querySelectorAll(".lines button")];
  for (const line of lines) line.hidden = !words.every((word) => folded(line.lastChild.textContent).includes(word));
  const count = lines.filter((line) => !line.hidden).length;
  const status = transcript.querySelector("[role=status]");
  if (status) status.textContent = words.length ? `${count} of ${lines.length}` : "";
}

function followTranscript(time) {
  const list = transcript.querySelector(".lines");
  if (!list) return;
  const holds = (line) => +line.dataset.seek <= time + 0.02 && time + 0.02 < +line.dataset.until;
  const last = list.querySelector("[aria-current]");
  if (last && holds(last)) return;
  last?.removeAttribute("aria-current");
  const line = [...list.children].findLast(holds);
  line?.setAttribute("aria-current", "true");
  if (line && !line.hidden && !list.matches(":hover")) list.scrollTop = line.offsetTop - list.clientHeight / 3;
}

transcript.addEventListener("input", searchTranscript);
