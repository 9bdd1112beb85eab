// The numbers behind the explorer: a chart's embedded lines, smoothed, gathered into bands, or written as CSV.
(() => {
  "use strict";
  const { column, clamp, lastUpTo } = trainreport;
  const USUAL_SMOOTHING = 0.5; // The slider's place that matches the static charts.
  const COLOURS = 8;
  const DASHES = [null, "7 4", "2 4", "10 4 2 4"];
  const WHOLE_IN_SINGLE = 2 ** 24;
  const TIME_LABELS = ["seconds", "minutes", "hours", "days"];

  function chartOf(figure) {
    const chart = JSON.parse(figure.querySelector(".chart-data").textContent);
    const seen = new Map();
    for (const line of chart.lines) {
      for (const name of ["x", "y", "step", "epoch", "elapsed", "smooth"]) line[name] = column(line[name], line.n);
      for (const [name, packed] of Object.entries(line.counts ?? {})) line[name] = column(packed, line.n);
      line.x ??= line[line.xis];
      // `key` names the line in a link, and `name` on screen.
      // All the abandoned stretches of a curve go on and off together.
      const repeat = line.faint ? 1 : (seen.get(line.label) ?? 0) + 1;
      seen.set(line.label, repeat);
      const suffix = repeat > 1 ? ` #${repeat}` : "";
      [line.key, line.name] = [line.label + suffix, (line.short ?? line.label) + suffix];
    }
    const groups = chart.lines.filter((line) => line.group && !line.faint && !line.dots).map((line) => line.group);
    return Object.assign(chart, { id: figure.id, axes: axesOf(chart), hasSeeds: new Set(groups).size < groups.length });
  }

  const countersOf = (lines) => [...new Set(lines.flatMap((line) => Object.keys(line.counts ?? {})))];

  // A line's points from left to right on an axis. A learning rate, for one, goes up and down.
  function inOrder(line, axis) {
    const x = line[axis];
    if (line.dots || x.every((value, at) => !at || value >= x[at - 1])) return line;
    const rows = [...x.keys()].sort((a, b) => x[a] - x[b]);
    const columns = Object.entries(line).filter(([, values]) => ArrayBuffer.isView(values));
    const sorted = columns.map(([name, values]) => [name, values.map((_, at) => values[rows[at]])]);
    return { ...line, ...Object.fromEntries(sorted) };
  }

  // The x axes on offer, as {column: label}. The static chart's own comes first.
  function axesOf({ lines, x }) {
    const units = new Set(lines.map((line) => line.unit));
    const labels = {
      step: [...units][0],
      epoch: "epoch",
      elapsed: "elapsed time",
      x: x.label.replace(" (log scale)", ""),
    };
    for (const name of countersOf(lines)) labels[name] = name.slice("tag:".length);
    if (labels.step === "epoch") labels.step = "epoch as logged";
    const own = TIME_LABELS.includes(x.label)
      ? "elapsed"
      : lines.every((line) => line.xis === lines[0].xis) && lines[0]?.xis;
    const varies = (name) => lines.some((line) => line[name] && line[name][0] !== line[name].at(-1));
    const others = ["step", "epoch", "elapsed", ...countersOf(lines)].filter(
      (name) => varies(name) && (name !== "step" || units.size === 1),
    );
    return Object.fromEntries([own || "x", ...others].map((name) => [name, labels[name]]));
  }

  // The mean of up to `reach` values on each side. The window stays centred at the start, where a loss falls steeply.
  function boxMean(values, reach) {
    const sums = new Float64Array(values.length + 1);
    values.forEach((value, at) => (sums[at + 1] = sums[at] + value));
    return values.map((_, at) => {
      const [first, end] = [Math.max(at - reach, 0), Math.min(at + Math.min(reach, at) + 1, values.length)];
      return (sums[end] - sums[first]) / (end - first);
    });
  }

  // The share of a curve that is averaged on each side of a point.
  const reachOf = (smoothing) => (smoothing / USUAL_SMOOTHING) ** 3 / 45;

  // A centred moving average, which does not lag, or null if the window holds one point. NaN and Inf stay gaps.
  function smoothed(chart, line, smoothing) {
    // A thinned line holds only extremes, so it brings along a trend that was taken from all its points.
    const hasTrend = line.smooth && smoothing >= USUAL_SMOOTHING;
    const source = hasTrend ? line.smooth : line.y;
    const reach = Math.floor(((reachOf(smoothing) - (hasTrend ? reachOf(USUAL_SMOOTHING) : 0)) * line.n) / 2 + 0.45);
    if (reach < 1 || line.dots || line.faint) return hasTrend ? source : null;
    const { low, high } = chart.y; // One wild point must not drag its neighbours off the chart.
    const finite = Float64Array.from(source.filter(Number.isFinite), (value) =>
      clamp(value, 2 * low - high, 2 * high - low),
    );
    const means = boxMean(boxMean(finite, reach), reach);
    let next = 0;
    return Float64Array.from(source, (value) => (Number.isFinite(value) ? means[next++] : NaN));
  }

  // The value of a line between its points, or NaN beyond its ends.
  function interpolated(xs, ys, x) {
    if (!(x >= xs[0] && x <= xs.at(-1))) return NaN;
    const at = lastUpTo(xs, x);
    return xs[at] === x ? ys[at] : ys[at] + ((ys[at + 1] - ys[at]) * (x - xs[at])) / (xs[at + 1] - xs[at]);
  }

  // The mean and one standard deviation either side, wherever at least two of the curves reach.
  // `y`, `low` and `high` are of the values as logged. With smoothing, `trend` has the same to draw.
  function bandOf(curves) {
    const every = [...new Set(curves.flatMap((curve) => [...curve.x]))].sort((a, b) => a - b);
    const valuesAt = (place, column) =>
      curves.map((one) => interpolated(one.x, column(one), place)).filter(Number.isFinite);
    const x = every.filter((place) => valuesAt(place, (one) => one.y).length > 1);
    const sum = (values) => values.reduce((total, value) => total + value, 0);

    function over(column) {
      const columns = x.map((place) => valuesAt(place, column));
      const y = columns.map((values) => sum(values) / values.length);
      const spread = columns.map((values, at) =>
        Math.sqrt(sum(values.map((value) => (value - y[at]) ** 2)) / (values.length - 1)),
      );
      return { y, low: y.map((mean, at) => mean - spread[at]), high: y.map((mean, at) => mean + spread[at]) };
    }

    const trend = curves.some((one) => one.smooth) ? over((one) => one.smooth ?? one.y) : null;
    // A seed that logged nothing there counts with what lies between its neighbours.
    const isEstimate = (row) =>
      curves.some((one) => x[row] > one.x[0] && x[row] < one.x.at(-1) && one.x[lastUpTo(one.x, x[row])] !== x[row]);
    const countAt = (row) => valuesAt(x[row], (one) => one.y).length;
    return { x, ...over((one) => one.y), trend, smooth: trend?.y, isEstimate, countAt };
  }

  // Grey curves cannot be told apart. Once few enough are switched on, they take the colours that are free.
  function borrowedColours(lines) {
    const free = [...Array(COLOURS).keys()].filter((colour) => !lines.some((line) => line.colour === colour));
    const greys = [...new Set(lines.filter((line) => line.colour < 0).map((line) => line.group ?? line.key))];
    return new Map(greys.length <= free.length ? greys.map((name, at) => [name, free[at]]) : []);
  }

  // Seeds that are shown singly take the colours that are free, or else dashes.
  function toldApart(curves, groups) {
    const free = [...Array(COLOURS).keys()].filter((colour) => !curves.some((curve) => curve.colour === colour));
    const later = [...groups.values()].flatMap((seeds) => seeds.map((seed, at) => [seed, at]).slice(1));
    const coloured = later.filter(([seed]) => seed.colour >= 0);
    for (const [place, [seed, at]] of coloured.entries()) {
      if (coloured.length <= free.length) seed.colour = free[place];
      else seed.dashes = DASHES[at % DASHES.length];
    }
    return curves;
  }

  // What a view draws: {name, keys, colour, x, y, smooth} for a line, with `low` and `high` too for a band.
  function curvesOf(chart, view) {
    const shown = chart.lines
      .filter((line) => line[view.x] && !view.hidden.has(line.key))
      .map((line) => inOrder(line, view.x));
    const borrowed = borrowedColours(shown);
    const curves = shown.map((line) => ({
      ...line,
      colour: borrowed.get(line.group ?? line.key) ?? line.colour,
      keys: [line.key],
      x: line[view.x],
      smooth: smoothed(chart, line, view.smooth),
    }));
    const groups = Map.groupBy(curves, (curve) => (curve.group && !curve.faint && !curve.dots ? curve.group : curve));
    if (!view.band) return toldApart(curves, groups);
    return [...groups].flatMap(([group, seeds]) => {
      const band = seeds.length > 1 && bandOf(seeds);
      if (!band || band.x.length < 2) return seeds;
      // A seed that runs on alone, or holds a NaN, stays in sight.
      const reach = band.x.at(-1) + (band.x.at(-1) - band.x[0]) * (view.x === "elapsed" ? Infinity : 0.02);
      const apart = seeds.filter((seed) => seed.x.at(-1) > reach || !seed.y.every(Number.isFinite));
      return [
        ...apart,
        {
          name: `${group} (mean of ${seeds.length})`,
          nameAt: (row) => `${group} (mean of ${band.countAt(row)})`, // Less any seed that is NaN or over by then.
          keys: seeds.map((seed) => seed.key),
          colour: seeds[0].colour,
          ...band,
        },
      ];
    });
  }

  // The shortest digits that give the same number again. Most logs hold 32-bit floats.
  function digits(value, isSingle) {
    if (!isSingle || !Number.isFinite(value)) return String(value).replace("Infinity", "Inf");
    return String(
      [6, 7, 8, 9].map((count) => Number(value.toPrecision(count))).find((short) => Math.fround(short) === value),
    );
  }

  function csvOf(chart, view) {
    const lines = chart.lines.filter((line) => !view.hidden.has(line.key));
    // The apostrophe stops a spreadsheet from taking a name for a formula.
    const quoted = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    const counters = Object.fromEntries(countersOf(lines).map((name) => [name, quoted(name.slice("tag:".length))]));
    const headers = { step: "step", epoch: "epoch", elapsed: "elapsed_seconds", ...counters, y: "value" };
    const names = [...("x" in chart.axes ? ["x"] : []), ...Object.keys(headers)].filter((name) =>
      lines.some((line) => line[name]),
    );
    const cell = (values, at) =>
      values ? digits(values[at], values instanceof Float32Array && Math.abs(values[at]) < WHOLE_IN_SINGLE) : "";
    const place = (line, at) => (chart.categories.length ? quoted(chart.categories[line.x[at]]) : cell(line.x, at));
    const hasRuns = chart.run || lines.some((line) => line.run);
    const rows = lines.flatMap((line) =>
      Array.from(line.y, (_, at) => [
        quoted(line.key),
        ...names.map((name) => (name === "x" ? place(line, at) : cell(line[name], at))),
        line.total > line.n,
        ...(hasRuns ? [quoted(line.run ?? chart.run)] : []),
      ]),
    );
    const own = lines.every((line) => line.dots) ? quoted(chart.axes.x ?? "x") : "x"; // A sweep's setting.
    const header = ["series", ...names.map((name) => headers[name] ?? own), "thinned", ...(hasRuns ? ["run"] : [])];
    const absent = chart.absent ? [[quoted(chart.absent), ...header.slice(1).fill("")]] : [];
    return [header, ...rows, ...absent].join("\r\n") + "\r\n";
  }

  Object.assign(trainreport, { USUAL_SMOOTHING, chartOf, curvesOf, csvOf, reachOf, interpolated });
})();
