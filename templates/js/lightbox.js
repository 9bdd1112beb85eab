// Enlarges a picture on a click, with a slider through the steps of its tag.
(() => {
  "use strict";
  const { html, all, ready, modal, button, iconButton } = trainreport;
  const heading = html("h2");
  const stage = html("div", { class: "stage", tabindex: 0, role: "group", "aria-label": "Picture" });
  const sizer = button("Actual size", () => setActual(!stage.classList.contains("actual")));
  const bar = html("div", { class: "stepper" });
  let dialog;
  let current;
  let wantedStep; // The last that the reader chose. A tag that lacks it must not lose it for the next.

  // The same picture of the batch at each step of its tag.
  function overTime(picture) {
    const place = [...picture.parentElement.children].indexOf(picture);
    const batches = picture.closest(".reel") ? all(".batch", picture.closest(".reel")) : [];
    return batches.map((batch) => batch.children[place]).filter((one) => one?.tagName === "IMG");
  }

  function show(picture) {
    current = picture;
    heading.textContent = heading.title = picture.alt;
    const zoom = Math.min(...["Width", "Height"].map((side) => stage[`client${side}`] / picture[`natural${side}`]));
    const size = { width: picture.naturalWidth, height: picture.naturalHeight };
    const classes = [zoom >= 2 && "crisp", picture.classList.contains("clear") && "clear"];
    stage.replaceChildren(
      html("img", { src: picture.src, alt: picture.alt, ...size, class: classes.filter(Boolean).join(" ") }),
    );
    sizer.hidden = zoom >= 1;
    if (sizer.hidden) setActual(false);
  }

  function setActual(isActual) {
    stage.classList.toggle("actual", isActual);
    sizer.textContent = isActual ? "Fit" : "Actual size";
    stage.scrollTo((stage.scrollWidth - stage.clientWidth) / 2, (stage.scrollHeight - stage.clientHeight) / 2);
  }

  const stepOf = (picture) => Number(picture.closest("li")?.dataset.step);

  function open(picture, step = stepOf(picture)) {
    dialog ??= build();
    if (!dialog.open) trainreport.present(dialog);
    wantedStep = step;
    const pictures = overTime(picture);
    bar.hidden = pictures.length < 2;
    if (bar.hidden) {
      show(picture);
      if (!sizer.parentElement.contains(document.activeElement)) dialog.querySelector(".icon").focus();
      return;
    }
    const caption = (at) => pictures[at].closest("li").querySelector(".note").textContent;
    const [input, output] = trainreport.slider(pictures.length, caption, (at) => {
      wantedStep = stepOf(pictures[at]);
      show(pictures[at]);
    });
    bar.replaceChildren(input, output);
    input.value = pictures.indexOf(picture);
    input.dispatchEvent(new Event("input"));
    wantedStep = step;
    input.focus();
  }

  // Goes to the neighbouring picture of the batch, or to the next tag at about the same step.
  function move(by) {
    const step = wantedStep;
    const frameOf = (reel) => {
      const frames = all("li", reel);
      if (reel.contains(current)) return current.closest("li");
      return frames[
        trainreport.lastUpTo(
          frames.map((frame) => Number(frame.dataset.step)),
          step,
        )
      ];
    };
    const reels = Number.isNaN(step) ? [] : all(".reel:not([hidden])"); // A review's frames are sides, with no steps.
    const pictures = reels.length ? reels.flatMap((reel) => all("img", frameOf(reel))) : all("img.picture");
    open(pictures.at((pictures.indexOf(current) + by) % pictures.length), step);
  }

  function build() {
    const actions = [
      sizer,
      iconButton("Previous picture", "M3.5 10l4.5-4.5 4.5 4.5", () => move(-1)),
      iconButton("Next picture", "M3.5 6l4.5 4.5 4.5-4.5", () => move(1)),
    ];
    const made = modal("lightbox", heading, actions, stage, bar);
    made.addEventListener("keydown", (event) => {
      const [down, across] = [{ ArrowUp: -1, ArrowDown: 1 }, { ArrowLeft: -1, ArrowRight: 1 }].map((by) => by[event.key]);
      const slider = bar.hidden ? null : bar.querySelector("input");
      const isScrolling = event.target === stage && stage.classList.contains("actual");
      if (!(down || across) || isScrolling || (across && event.target === slider)) return;
      event.preventDefault();
      if (down || !slider) return move(down ?? across);
      slider.valueAsNumber += across;
      slider.dispatchEvent(new Event("input"));
    });
    return made;
  }

  ready(() => {
    for (const picture of all("img.picture")) {
      Object.assign(picture, { role: "button", tabIndex: 0, onclick: () => open(picture) });
      picture.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        open(picture);
      });
    }
  });
})();
