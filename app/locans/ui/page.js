// The address names the open tab, as in /#guide, so a reload or a link comes back to it.
const tabs = () => [...document.querySelectorAll(".gradio-container [role=tab]")];
const nameOf = (tab) => `#${tab.textContent.trim().toLowerCase()}`;

(function open(tries) {
  const wanted = tabs().find((tab) => nameOf(tab) === location.hash);
  if (wanted) wanted.click();
  else if (location.hash && tries) setTimeout(open, 50, tries - 1);
})(100);

document.addEventListener("click", ({ target }) => {
  const tab = target.closest?.("[role=tab]");
  if (tab) history.replaceState(null, "", nameOf(tab));
});
