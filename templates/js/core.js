// What the other scripts share. This file comes first; the rest may come in any order, as they start in `ready`.
window.trainreport = (() => {
  "use strict";

  // Strings among the children become text nodes. No script here parses markup, so logged text stays text.
  function filled(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") node.addEventListener(name, value);
      else if (value === true) node.setAttribute(name, "");
      else if (value !== false && value != null) node.setAttribute(name, value);
    }
    node.append(...children.flat().filter((child) => child));
    return node;
  }

  const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
  const svg = (tag, attributes = {}, ...children) =>
    filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const ready = (start) => document.addEventListener("DOMContentLoaded", start);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

  const button = (text, click, attributes = {}) =>
    html("button", { type: "button", class: "control", click, ...attributes }, text);

  // A row of radio buttons that looks like one switch. `options` maps values to labels.
  function choice(name, label, options, change) {
    const option = ([value, text], at) =>
      html("label", {}, html("input", { type: "radio", name, value, checked: at === 0 }), html("span", {}, text));
    const attributes = { class: "choice", role: "radiogroup", "aria-label": label };
    return html(
      "div",
      { ...attributes, change: (event) => change(event.target.value) },
      Object.entries(options).map(option),
    );
  }

  // A button that shows the SVG path `shape`, drawn on a square of 16.
  const iconButton = (label, shape, click) =>
    button(svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: shape })), click, {
      class: "control icon",
      title: label,
      "aria-label": label,
    });

  // A window over the page, with `heading` and `actions` on top. A click beside it closes it.
  function modal(name, heading, actions, ...body) {
    const close = iconButton("Close", "M3.5 3.5l9 9m0-9l-9 9", () => dialog.close());
    const sheet = html(
      "div",
      { class: "sheet" },
      html("div", { class: "toolbar" }, heading, ...actions, close),
      ...body,
    );
    heading.id = `${name}-title`;
    const dialog = html("dialog", { class: `modal ${name}`, "aria-labelledby": heading.id }, sheet);
    dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
    dialog.addEventListener("close", () => !dialog.open && goBack());
    return document.body.appendChild(dialog);
  }

  // An open window is an entry in the history, so that Back closes it. One that a link opened has that link's entry.
  let isGoingBack = false;
  const enter = () => ifAllowed(() => history.state?.dialog || history.pushState({ dialog: true }, ""));

  function present(dialog, { isLinked = false } = {}) {
    if (!dialog.open && !isLinked && !isGoingBack) enter();
    dialog.showModal();
  }

  function goBack() {
    if (!history.state?.dialog || isGoingBack) return;
    isGoingBack = true;
    history.back();
  }

  addEventListener("popstate", () => {
    const open = document.querySelector("dialog.modal[open]");
    if (isGoingBack && open) enter(); // Another was opened while the last one's entry was being left.
    else if (!history.state?.dialog && !location.hash.startsWith("#explore=")) open?.close();
    isGoingBack = false;
  });

  function number(value, digits = 4) {
    if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "Inf" : "-Inf";
    const size = Math.abs(value);
    if (size === 0) return "0";
    return size < 1e-4 || size >= (digits >= 4 ? 1e13 : 1e6)
      ? value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e")
      : value.toLocaleString(
          "en-US",
          size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
        );
  }

  // Tests text against what was typed in a filter: every word must occur, and "-word" must not.
  function matcher(query) {
    const plain = (text) =>
      text
        .normalize("NFKD")
        .replace(/[\u0300-\u036f]/g, "")
        .toLowerCase();
    const words = plain(query)
      .split(/\s+/)
      .filter((word) => word && word !== "-");
    return (text) => {
      const name = plain(text);
      return words.every((word) => (word.startsWith("-") ? !name.includes(word.slice(1)) : name.includes(word)));
    };
  }

  // The last index whose value is at most `value` in a rising list, or 0.
  function lastUpTo(values, value) {
    let [low, high] = [0, values.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (values[middle] <= value) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  // Runs what a sandbox or the browser's settings may forbid, such as storage and history. The page works without.
  function ifAllowed(action) {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof DOMException)) throw error;
    }
  }

  const widgets = { button, iconButton, choice, modal, present, isGoingBack: () => isGoingBack };
  return { html, svg, all, ready, clamp, number, matcher, lastUpTo, ifAllowed, ...widgets };
})();
