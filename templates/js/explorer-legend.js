// The explorer's list of curves: switch them on and off, find one among many, or single one out.
(() => {
  "use strict";
  const { html, svg, button, matcher } = trainreport;
  const SHORT_LIST = 6; // A longer list gets a filter.

  // `change(hidden)` gets the keys that are now off; `single(key)` the key under the pointer, or null.
  trainreport.legend = (chart, change, single) => {
    const lines = [...new Map(chart.lines.map((line) => [line.key, line])).values()].sort(
      (a, b) => Boolean(a.faint) - Boolean(b.faint),
    );
    const showOnly = (isShown) => change(new Set(rows.filter((row) => !isShown(row)).map((row) => row.key)));
    const rows = lines.map(({ key, name, colour, faint }) => {
      const box = html("input", { type: "checkbox", change: () => showOnly((row) => row.box.checked) });
      const swatch = html("i");
      const small = { class: "control small", "aria-label": `Show only ${key}` };
      const only = lines.length > 1 && button("only", () => showOnly((row) => row.key === key), small);
      const hover = { pointerenter: () => single(key), pointerleave: () => single(null) };
      const node = html("li", hover, html("label", { title: key }, box, swatch, name), only);
      return { key, colour, faint, box, swatch, node };
    });

    function reflect(view, curves) {
      const drawnIn = new Map(curves.flatMap((curve) => curve.keys.map((key) => [key, curve])));
      for (const { key, colour, faint, box, swatch } of rows) {
        box.checked = !view.hidden.has(key);
        const drawn = drawnIn.get(key);
        swatch.className = `swatch ${trainreport.colourClass(faint ? -1 : (drawn?.colour ?? colour))}`;
        const dashes = { d: "M0 4h22", stroke: "currentColor", "stroke-width": 2, "stroke-dasharray": drawn?.dashes };
        swatch.replaceChildren(drawn?.dashes ? svg("svg", { width: 22, height: 8 }, svg("path", dashes)) : "");
      }
    }

    function narrow({ target }) {
      const matches = matcher(target.value);
      rows.forEach((row) => (row.node.hidden = !matches(row.key)));
    }

    // Searching changes no choice, and these change only what was found. So a choice can be made from several searches.
    const switchFound = (isOn) => showOnly((row) => (row.node.hidden ? row.box.checked : isOn));

    const tools = html(
      "div",
      { class: "toolbar" },
      html("input", {
        type: "search",
        class: "filter",
        placeholder: "Filter",
        "aria-label": "Filter curves",
        title: "Enter shows only what is found",
        input: narrow,
        keydown: ({ key }) => key === "Enter" && showOnly((row) => !row.node.hidden),
      }),
      button("All", () => switchFound(true)),
      button("None", () => switchFound(false)),
    );
    const list = html("ul");
    list.append(...rows.map((row) => row.node));
    return { nodes: rows.length > SHORT_LIST ? [tools, list] : [list], reflect };
  };
})();
