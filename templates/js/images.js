// The step slider of the image section, which shows every tag at one step.
(() => {
  "use strict";
  const { all, ready } = trainreport;

  ready(() => {
    const container = document.querySelector(".reels:not(.gallery)");
    if (!container) return;
    const reels = all(".reel", container).map((reel) => all("li", reel));
    if (reels.every((frames) => frames.length < 2)) return;
    const momentOf = ({ dataset }) => ({
      step: Number(dataset.step),
      repeat: Number(dataset.repeat),
      unit: dataset.unit,
    });
    const views = { grid: "Over time", step: "One step" };
    const toolbar = trainreport.stepper(
      "images",
      views,
      reels.map((frames) => frames.map(momentOf)),
      (view, places, hasSlid) => {
        if (hasSlid) toolbar.querySelector('[value="step"]').checked = true;
        const top = toolbar.getBoundingClientRect().top;
        container.classList.toggle("one-step", hasSlid || view === "step");
        reels.forEach((frames, reel) =>
          frames.forEach((frame, at) => frame.classList.toggle("current", at === places[reel])),
        );
        keepInPlace(top);
      },
    );
    container.before(toolbar);

    // The section changes its height with the view, which must not pull the slider from under the pointer.
    function keepInPlace(top) {
      const lost = () => toolbar.getBoundingClientRect().top - top;
      if (lost() < -1) container.closest(".section").scrollIntoView();
      if (lost() > 1) container.style.minHeight = `${container.offsetHeight + lost()}px`;
      scrollBy(0, lost());
    }
  });
})();
