// The viewer of `trainreport.show`: unpacks a page into a frame, and another when a link in it is followed.
(() => {
  "use strict";
  const pages = packedPages();
  const frame = document.body.appendChild(
    Object.assign(document.createElement("iframe"), { title: document.title, sandbox: pages.sandbox }),
  );

  async function open(path, anchor) {
    document.querySelector('[role="alert"]').hidden = pages.has(path);
    if (!pages.has(path)) return;
    frame.onload = () => frame.contentWindow.postMessage(anchor, "*");
    frame.dataset.path = path;
    frame.srcdoc = await pages.html(path, pages.links);
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    const address = new URL(data, `report:/${frame.dataset.path}`);
    open(address.pathname.slice(1), address.hash.slice(1));
  });
  open(pages.first, "");
})();
