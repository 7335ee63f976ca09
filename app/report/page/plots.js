// The plots of histories, lines and sweeps.
"use strict";

const PLOT_CONFIG = {
  responsive : true,
  displaylogo : false,
  modeBarButtonsToRemove : [ "select2d", "lasso2d" ]
};

// Plotly needs its element to be in the page, so the drawing waits for that.
function plot(traces, xAxis, yAxis, node = element("div", {className : "plot"})) {
  const layout = {
    margin : {l : 70, r : 20, t : 55, b : 45},
    xaxis : {exponentformat : "e", automargin : true, ...xAxis, title : {text : plotText(xAxis.title)}},
    yaxis : {exponentformat : "e", automargin : true, ...yAxis, title : {text : plotText(yAxis.title)}},
    showlegend : traces.length > 1 || Boolean(traces[0]?.name),
    legend : {orientation : "h", y : 1, yanchor : "bottom"}
  };
  queueMicrotask(() => Plotly.react(node, traces, layout, PLOT_CONFIG));
  return node;
}

// A plot for each group of curves. `groupOf` names a curve's group, and the curve within it.
function plotCurves({axis, curves}, groupOf, style) {
  const groups = new Map();
  for (const {name, x, y} of curves.filter(curve => curve.y.some(value => value !== null))) {
    const [group, label] = groupOf(name);
    const mode = y.filter(value => value !== null).length > 30 ? "lines" : "lines+markers";
    groups.set(group, [...groups.get(group) ?? [], {x, y, name : plotText(label), mode, ...style} ]);
  }
  const plots =
      [...groups ].map(([ title, traces ]) =>
                           plot(traces, {title : axis}, {title, type : title === "error_estimate" ? "log" : "linear"}));
  return element("div", {className : "plots"}, plots);
}

// The entries of one kind share a plot, as do the lowest and the highest value.
function historyGroup(name) {
  const [prefix, part] = name.match(PART_PREFIX) ?? [];
  if (part) {
    const [group, label] = historyGroup(name.slice(prefix.length));
    return [ `${part} ${group}`, label ];
  }
  const [, kind, entry, result] =
      name.match(/^(probes|boundaries|materials|lines)\.(.*?)\.(\w+(?:\.value|\.[xyz]|\.von_mises|\.from|\.to)?)$/s) ??
      [];
  if (kind) return [ `${kind}: ${result.replace(/\.[xyz]$/, "")}`, entry + (result.match(/\.[xyz]$/) ?? "") ];
  return /^(min|max)\.value$/.test(name) ? [ "value", name.slice(0, 3) ] : [ name, "" ];
}

function lineGroup(name) {
  const [array, component] = name.split(".");
  return /^(von_mises|membrane)/.test(array)
             ? [ "von_mises", array === "von_mises" ? "total" : array.replaceAll("_", " ") ]
             : [ array, component ?? "" ];
}

function historySection(history) {
  return section("history", "History", plotCurves(history, historyGroup, {connectgaps : true}));
}

// A boundary's force against its mean displacement, along the axis on which the two do the most work.
function loadTrace(name, curves) {
  const largest = curve => Math.max(0, ...(curve?.y ?? []).map(Math.abs));
  const [best] = [..."xyz" ]
                     .map(axis => ({
                            axis,
                            force : curves.get(`boundaries.${name}.force.${axis}`),
                            motion : curves.get(`boundaries.${name}.mean.${axis}`)
                          }))
                     .map(one => ({...one, work : largest(one.force) * largest(one.motion)}))
                     .sort((a, b) => b.work - a.work);
  if (!(best.work > 0)) return null;
  // A long history is thinned, and each curve then keeps rows of its own.
  const motions = new Map(best.motion.x.map((time, row) => [time, best.motion.y[row]]));
  const rows = best.force.x.map((time, row) => [motions.get(time), best.force.y[row], time])
                   .filter(([ motion ]) => motion !== undefined);
  const [x, y, times] = [ 0, 1, 2 ].map(column => [0, ...rows.map(row => row[column])]);
  return {...best, name, trace : {x, y, text : times.map(time => `t = ${formatNumber(time)}`), mode : "lines+markers"}};
}

function loadingSection(run) {
  const curves = new Map(run.loading.curves.map(curve => [curve.name, curve])), peak = curves.get("max.value");
  const loads = Object.keys(run.summary.boundaries ?? {}).map(name => loadTrace(name, curves)).filter(Boolean);
  const mostWork = Math.max(...loads.map(load => load.work));
  const plots = loads.filter(load => load.work > 1e-6 * mostWork)
                    .map(({name, axis, trace}) => plot([ trace ], {title : `displacement of ${name} along ${axis}`},
                                                       {title : `force on ${name} along ${axis}`}));
  if (peak)
    plots.push(plot([ {x : [ 0, ...peak.y ], y : [ 0, ...peak.x ], mode : "lines+markers"} ],
                    {title : "largest displacement"}, {title : "t"}));
  return section("loading", "Load against displacement", element("div", {className : "plots"}, plots));
}

function linesSection(lines) {
  return section(
      "lines", "Lines",
      ...Object.entries(lines).map(([ name, curves ]) => [element("h3", {}, name), plotCurves(curves, lineGroup, {})]));
}

// A curve for each combination of all but the key along the axis. Without a key, a bar for each case.
function sweepTraces(data, key, resultKey) {
  const solved = data.cases.filter(one => resultOf(one, resultKey)),
        valueOf = one => magnitude(resultOf(one, resultKey).value);
  if (key === undefined)
    return [ {type : "bar", x : solved.map(one => plotText(one.folder)), y : solved.map(valueOf)} ];
  const isNumeric = solved.every(one => typeof one.values[key] === "number"), traces = new Map();
  for (const one of isNumeric ? [...solved ].sort((a, b) => a.values[key] - b.values[key]) : solved) {
    const others =
        data.swept.filter(other => other !== key).map(other => `${other} ${formatSetting(one.values[other])}`);
    const name = [...(one.case === one.folder ? [] : [ one.case ]), ...others ].join(", ");
    if (!traces.has(name)) traces.set(name, {name : plotText(name), mode : "lines+markers", x : [], y : []});
    traces.get(name).x.push(isNumeric ? one.values[key] : plotText(formatSetting(one.values[key])));
    traces.get(name).y.push(valueOf(one));
  }
  return [...traces.values() ];
}

function sweepSection(data) {
  const results = [...resultsOfCases(data.cases) ], node = element("div", {className : "plot", id : "sweep-plot"});
  if (results.length === 0) return null;
  let result = 0, key = 0;
  const draw = () => {
    const [resultKey, title] = results[result], traces = sweepTraces(data, data.swept[key], resultKey);
    const isVector = data.cases.some(one => Array.isArray(resultOf(one, resultKey)?.value));
    const xAxis = typeof traces[0].x[0] === "number" ? {tickvals : [...new Set(traces.flatMap(trace => trace.x)) ]}
                                                     : {type : "category"};
    plot(traces, {title : data.swept[key] ?? "case", ...xAxis}, {title : isVector ? `${title} (magnitude)` : title},
         node);
  };
  draw();
  const controls = element("div", {className : "controls"},
                           menu("sweep-result", "Result", results.map(([, title ]) => title), 0, index => {
                             result = index;
                             draw();
                           }), data.swept.length > 1 && menu("sweep-key", "Against", data.swept, 0, index => {
                                 key = index;
                                 draw();
                               }));
  return section("sweep", "The cases side by side", controls, node);
}
