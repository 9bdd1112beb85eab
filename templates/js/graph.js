// Moves the norms on the model's graph through the steps, and opens a block beside the overview.
(() => {
  "use strict";
  const { all, html, ready } = trainreport;

  function addStepControl(model, data) {
    const texts = data.texts.map((text) => text.split(" "));
    all(".snapshot:not(.in-focus), .snapshot figcaption, .blocks .tally", model).forEach((node) => (node.hidden = true));
    const cells = all(".in-focus [data-cell], .blocks [data-cell]", model);
    const caption = html("output");
    const range = { type: "range", min: 0, max: data.captions.length - 1, value: data.start };
    const slider = html("input", { ...range, "aria-label": "Step shown on the graph", input: show });

    function show() {
      const at = slider.valueAsNumber;
      caption.textContent = slider.ariaValueText = data.captions[at];
      for (const cell of cells) {
        const [box, text] = cell.children;
        const [fill, ink] = data.palette[data.shades[cell.dataset.cell][at]];
        box.setAttribute("fill", fill);
        text.setAttribute("fill", ink);
        text.textContent = texts[cell.dataset.cell][at];
      }
    }

    model.querySelector(".sheets").before(html("div", { class: "step-control" }, slider, caption));
    show();
  }

  function openBlocksInPlace(model, blocks) {
    blocks.classList.add("beside");
    model.addEventListener("click", (event) => {
      const link = event.target.closest(".net a");
      if (!link) return;
      event.preventDefault();
      const fold = document.getElementById(link.getAttribute("href").slice(1)).parentElement;
      all("details", blocks).forEach((other) => (other.open = other === fold || other.contains(link)));
      all(".net a", model).forEach((other) => other.classList.toggle("chosen", other === link));
      fold.scrollIntoView({ block: fold.offsetHeight > innerHeight * 0.7 ? "start" : "nearest" }); // Its name is on top.
    });
  }

  // A graph shrinks to fit its box, as far as its text stays legible.
  function allowShrinking(net) {
    Object.assign(net.style, { maxWidth: "100%", minWidth: `${net.getAttribute("width") * 0.72}px`, height: "auto" });
  }

  // A graph that is still wider than its box starts with its middle in sight, where the main line of layers is.
  function centre(model) {
    for (const box of all(".scroll", model)) box.scrollLeft ||= (box.scrollWidth - box.clientWidth) / 2;
  }

  ready(() => {
    const model = document.querySelector(".model");
    if (!model) return;
    const [steps, blocks] = [".graph-steps", ".blocks"].map((selector) => model.querySelector(selector));
    if (steps) addStepControl(model, JSON.parse(steps.textContent));
    if (blocks) openBlocksInPlace(model, blocks);
    all(".net", model).forEach(allowShrinking);
    model.addEventListener("toggle", () => centre(model), true);
    centre(model);
  });
})();
