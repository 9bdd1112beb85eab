// In report.html, the address #runs/a.html#curves shows that page over the index. So Back and shared links work.
(() => {
  "use strict";
  const pages = packedPages();
  const indexTitle = document.title;
  let frame, opener;

  function wanted() {
    const [path, ...anchor] = location.hash.slice(1).split("#");
    return { path, anchor: anchor.join("#") };
  }

  async function follow() {
    const { path, anchor } = wanted();
    if (frame?.dataset.path === path) return frame.contentWindow?.postMessage(anchor, "*");
    const isInside = pages.has(path);
    if (!frame) opener = document.activeElement;
    frame?.remove(); // A new frame adds nothing to the history, as one that loads another page would.
    for (const part of document.body.children) part.inert = isInside;
    frame = isInside ? Object.assign(document.createElement("iframe"), { className: "inside", title: "Run" }) : null;
    document.title = indexTitle;
    if (!frame) return opener?.focus({ preventScroll: true });
    const own = frame;
    own.dataset.path = path;
    own.onload = () => (own.focus(), own.contentWindow.postMessage(wanted().anchor, "*"));
    own.srcdoc = await pages.html(path, pages.inner);
    if (own === frame) document.body.append(own);
  }

  addEventListener("message", ({ source, data }) => {
    if (!frame || source !== frame.contentWindow) return;
    if (data.title) document.title = data.title;
    if ("view" in data) history.replaceState(null, "", `#${frame.dataset.path}${data.view}`);
    if (data.link) {
      const { pathname, hash } = new URL(data.link, `report:/${frame.dataset.path}`);
      location.hash = pages.has(pathname.slice(1)) ? pathname.slice(1) + hash : hash;
    }
  });
  addEventListener("hashchange", follow);
  follow();
})();
