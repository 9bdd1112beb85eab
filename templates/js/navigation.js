// Opens folds for anchors and for print, and marks the section in view in the contents list.
(() => {
  "use strict";
  const { all, ready } = trainreport;

  function targetOf(hash) {
    return document.getElementById(new URLSearchParams(`id=${hash.slice(1)}`).get("id")); // Decodes without throwing.
  }

  function unfold(target) {
    for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  function followScrolling(links) {
    const mark = () => {
      const shown = links.filter((link) => targetOf(link.hash)?.offsetParent);
      const line = Math.min(innerHeight / 3, scrollY); // At the very top, the summary is current however short it is.
      const passed = shown.filter((link) => targetOf(link.hash).getBoundingClientRect().top < line);
      const atEnd = scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
      const current = (atEnd ? shown : passed).at(-1) ?? shown[0];
      links.forEach((link) => (link.ariaCurrent = link === current ? "true" : null));
    };
    addEventListener("scroll", mark, { passive: true });
    requestAnimationFrame(mark);
  }

  // Toolbars stick, and links land, just below the contents list, whose height depends on how it wraps.
  function publishHeight(contents) {
    const publish = () => {
      const height = getComputedStyle(contents).position === "sticky" ? contents.offsetHeight : 0;
      document.documentElement.style.setProperty("--contents-height", `${height}px`);
    };
    new ResizeObserver(publish).observe(contents);
    publish();
  }

  let openedForPrint = [];
  addEventListener("beforeprint", () => {
    openedForPrint = all("details:not([open])");
    openedForPrint.forEach((fold) => (fold.open = true));
  });
  addEventListener("afterprint", () => openedForPrint.forEach((fold) => (fold.open = false)));

  addEventListener("hashchange", () => unfold(targetOf(location.hash)));
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="#"]');
    if (link) unfold(targetOf(link.getAttribute("href")));
  });
  ready(() => {
    unfold(targetOf(location.hash));
    followScrolling(all('nav.contents a[href^="#"]'));
    all("nav.contents").forEach(publishHeight);
  });
})();
