// Appliances that are kept in this browser, each as the file that could be downloaded. The server keeps none.
function savedAppliances(list, open) {
  const database = new Promise((give, fail) => {
    const request = indexedDB.open("locans", 1);
    request.onupgradeneeded = () => request.result.createObjectStore("appliances");
    [request.onsuccess, request.onerror] = [() => give(request.result), () => fail(request.error)];
  });

  async function use(mode, work) {
    const transaction = (await database).transaction("appliances", mode);
    const request = work(transaction.objectStore("appliances"));
    return new Promise((give, fail) => {
      [transaction.oncomplete, transaction.onabort] = [() => give(request.result), () => fail(transaction.error)];
    });
  }

  async function draw() {
    const rows = (await use("readonly", (store) => store.getAllKeys())).map((name) => {
      const [reopen, remove] = [html("button", {}, name), html("button", { "aria-label": `Delete the saved ${name}` }, "✕")];
      reopen.onclick = async () => open(new File([await use("readonly", (store) => store.get(name))], `${name}.zip`));
      remove.onclick = () => confirm(`Delete “${name}” from this browser?`) && use("readwrite", (store) => store.delete(name)).then(draw);
      return html("span", { class: "held" }, reopen, remove);
    });
    list.replaceChildren(...(rows.length ? [html("span", { class: "aside" }, "Saved in this browser:"), ...rows] : []));
  }

  draw().catch(() => {}); // a browser that forbids storage has none to list

  return async function keep(address) {
    const name = prompt("Name this appliance", decodeURIComponent(address.split("/").pop()).replace(".locans.zip", ""))?.trim();
    if (!name) return;
    if ((await use("readonly", (store) => store.count(name))) && !confirm(`Replace the saved “${name}”?`)) return;
    const response = await fetch(address);
    if (!response.ok) throw new Error(response.statusText);
    const bytes = await response.arrayBuffer();
    await use("readwrite", (store) => store.put(bytes, name));
    navigator.storage?.persist?.();
    await draw();
  };
}
