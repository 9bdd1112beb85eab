// The step slider of the sections that have a chart for each step: PR curves and embeddings.
(() => {
  "use strict";
  const { all, ready } = trainreport;

  function start(container) {
    const cards = all(".steps", container).map((card) => [...card.children]);
    if (cards.every((frames) => frames.length < 2)) return;
    const tracks = cards.map((frames) =>
      frames.map(({ dataset }) => ({ step: Number(dataset.step), repeat: 0, unit: "step" })),
    );
    const views = { step: "One step", every: "Every step" };
    const toolbar = trainreport.stepper(container.dataset.kind, views, tracks, (view, places, hasSlid) => {
      if (hasSlid) toolbar.querySelector('[value="step"]').checked = true;
      container.classList.toggle("every-step", view === "every" && !hasSlid);
      cards.forEach((frames, card) =>
        frames.forEach((frame, at) => frame.classList.toggle("current", at === places[card])),
      );
    });
    container.before(toolbar);
  }

  ready(() => all(".stepped").forEach(start));
})();
