// Added to each run page inside report.html, which keeps the address for it.
(() => {
  "use strict";
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([download])");
    if (!link || event.defaultPrevented) return;
    const address = link.getAttribute("href");
    if (/^[a-z]+:/i.test(address)) return void (link.target = "_blank");
    event.preventDefault();
    parent.postMessage({ link: address }, "*");
  });
  addEventListener("trainreport-view", ({ detail }) => parent.postMessage({ view: detail }, "*"));
  addEventListener("message", ({ source, data }) => source === parent && location.replace(`about:srcdoc#${data}`));
  parent.postMessage({ title: document.title }, "*");
})();
