// The parts of the report that are words and numbers.
"use strict";

const SINGULAR = "singular: the exact value is infinite here, so this figure grows with every refinement";
const OUTCOMES = [ "solved", "failed", "refused", "not converged", "stopped" ];

// A coupled run has a summary for each of its parts, and a key of its results begins with that part's name.
const PART_PREFIX = /^(thermal|structural)\./;

function partsOf(summary) {
  const parts = [ "thermal", "structural" ].filter(name => summary?.[name]).map(name => [name, summary[name]]);
  return parts.length > 0 ? parts : [ [ "", summary ] ];
}

// The results of each entry of a section, with those of all parts together.
function entryResults(summary, key) {
  const names = Object.keys(partsOf(summary)[0][1]?.[key] ?? {});
  const merged = name => Object.assign({}, ...partsOf(summary).map(([, part ]) => part[key][name]).reverse());
  return summary && Object.fromEntries(names.map(name => [name, merged(name)]));
}

function describeRun(run) {
  const {settings, summary} = run, source = settings.mesh.cad ?? settings.mesh.file;
  const parts = [ capitalized(settings.equation), source === undefined ? "a box" : String(source).split("/").pop() ];
  if (!summary) return [...parts, "not solved yet" ].join(" · ");
  parts.push(`${formatCount(summary.cells)} cells of degree ${settings.degree}`,
             `${formatCount(summary.dofs)} unknowns`);
  for (const [name, part] of partsOf(summary).filter(([, one ]) => one.relative_error !== undefined))
    parts.push(`estimated error of the ${name && `${name} `}gradients ${formatNumber(100 * part.relative_error, 2)}%`);
  parts.push(`${formatNumber(summary.seconds.total, 2)} s on ${summary.ranks} × ${summary.device}`);
  return parts.join(" · ");
}

function failure(text) { return element("p", {className : "failure"}, text); }

function warningBox(warning, prefix = "") {
  return element("p", {className : "warning"}, element("b", {}, `${prefix}${warning.kind}: `), warning.text);
}

// Only a solid has both steps and a strain.
function whyUnsolved(summary) {
  return summary.steps > 0 && summary.max_strain
             ? "No equilibrium was found beyond this load. These are the results of the last one."
             : `The solve did not converge: its residual is ${
                   formatNumber(summary.residual, 2)}. Do not use these numbers.`;
}

function answerSection(run) {
  const {summary} = run,
        results = run.headlines.filter(result => !result.key.replace(PART_PREFIX, "").startsWith("boundaries."));
  const where =
      result => [result.at && `at ${formatValue(result.at, 4)}`, result.singular && SINGULAR].filter(Boolean).join(
          "; ");
  const card = result => element("div", {className : "card"}, result.title, element("b", {}, formatValue(result.value)),
                                 remark(where(result)));
  const cards = results.filter(result => !Array.isArray(result.value)).slice(0, 4),
        rest = results.filter(result => !cards.includes(result));
  return section("answer", summary.time === undefined ? "Answer" : `Answer at t = ${formatNumber(summary.time)}`,
                 !summary.converged && failure(whyUnsolved(summary)),
                 summary.stopped_by && failure(`The run was stopped by ${summary.stopped_by} before its end.`),
                 element("div", {className : "cards"}, cards.map(card)),
                 rest.length > 0 &&
                     table([ "Result", "Value", "" ],
                           rest.map(result => [result.title, formatValue(result.value), where(result)])));
}

function warningsSection(boxes) {
  return section("warnings", "Warnings", boxes.length > 0 ? boxes : element("p", {}, "There are none."));
}

// A column for each of the keys that some entry's results have.
function entriesTable(noun, settings, results, keys) {
  const names = Object.keys(settings), resultsOf = name => results && Object.hasOwn(results, name) ? results[name] : {};
  const shown = keys.filter(key => names.some(name => key in resultsOf(name)));
  const row = name => [name, formatPairs(settings[name]) || "only reported",
                       ...shown.map(key => formatValue(resultsOf(name)[key]))];
  return table([ noun, "Set to", ...shown.map(capitalized) ], names.map(row));
}

function loadsSection({settings, summary}) {
  const definitions = formatPairs(settings.define ?? {});
  const balanceOf = ([ name, part ]) => part?.balance && [
    element("h3", {}, capitalized(`${name} balance`.trim())),
    table(Object.keys(part.balance).map(capitalized), [ Object.values(part.balance).map(value => formatValue(value)) ])
  ];
  return section(
      "loads", summary ? "Loads, reactions and balance" : "Loads and materials",
      Object.keys(settings.boundaries).length > 0
          ? entriesTable("Boundary", settings.boundaries, entryResults(summary, "boundaries"),
                         [ "area", "mean", "flux", "force", "moment" ])
          : element("p", {}, "No boundary is set."),
      summary && remark("Fluxes, forces and moments act on the body. On a fixed boundary they are its reactions."),
      settings.joints && entriesTable("Joint", settings.joints, entryResults(summary, "joints"),
                                      [ "area", "gap", "flux", "force", "moment" ]),
      entriesTable("Material", settings.materials, entryResults(summary, "materials"), [ "volume", "mass", "center" ]),
      definitions && remark(`Where ${definitions}`), ...partsOf(summary).map(balanceOf));
}

function partSection(cad) {
  const row = entity => [entity.name, entity.kind ?? "solid", formatNumber(entity.volume ?? entity.area),
                         formatValue(entity.center),
                         [...entity.groups, ...(entity.inner ? [ "between two solids" ] : []) ].join(", ")];
  return section("part", "Solids and faces",
                 remark(cad.unit ? `In the file's ${cad.unit}.` : "In the file's own units."),
                 table([ "Name", "Kind", "Volume or area", "Center", "" ], [...cad.solids, ...cad.faces ].map(row)));
}

// The results that any solved case has, by their keys.
function resultsOfCases(cases) {
  return new Map(
      cases.flatMap(one => one.status === 0 ? one.run.headlines : []).map(result => [result.key, result.title]));
}

function resultOf(one, key) {
  return one.status === 0 ? one.run.headlines.find(result => result.key === key) : undefined;
}

function convergenceTable(step) {
  if (!step.results)
    return remark(
        `No solved case is much coarser than ${step.fine}, so the sweep does not show how far its results still move.`);
  const share = result => result.relative_change === null ? "–" : `${formatNumber(100 * result.relative_change, 2)}%`;
  return [
    element("h3", {}, `How far the results moved from ${step.coarse} to ${step.fine}`),
    remark(`From ${formatCount(step.coarse_dofs)} to ${formatCount(step.fine_dofs)} unknowns.`),
    table([ "Result", "Value", "Moved by", "Relative", "" ],
          step.results.map(result => [result.title, formatValue(result.value), formatNumber(result.change, 2),
                                      share(result), result.singular ? "singular, so it will not settle" : ""]))
  ];
}

function casesSection(data) {
  const shown = [...resultsOfCases(data.cases) ].slice(0, 5),
        isNamed = data.cases.some(one => one.case !== one.folder) || data.swept.length === 0;
  const cell = result => result ? formatValue(result.value) + (result.singular ? " (singular)" : "") : "–";
  const row = one => [...(isNamed ? [ one.case ] : []), ...data.swept.map(key => formatSetting(one.values[key])),
                      ...shown.map(([ key ]) => cell(resultOf(one, key))), OUTCOMES[one.status] ?? "not begun"];
  return section("cases", "Answer",
                 table([...(isNamed ? [ "Case" ] : []), ...data.swept, ...shown.map(([, title ]) => title), "Status" ],
                       data.cases.map(row)),
                 ...data.convergence.map(convergenceTable));
}

function warningsOfCases(cases) {
  return cases
      .flatMap(
          one => [one.status !== 0 && failure(`${one.folder}: ${one.error ?? OUTCOMES[one.status] ?? "not begun"}`),
                  ...(one.run?.summary.warnings ?? []).map(warning => warningBox(warning, `${one.folder}, `))])
      .filter(Boolean);
}
