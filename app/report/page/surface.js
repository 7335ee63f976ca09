// The data of one view, and the ways to color it.
"use strict";

const NO_GROUP_COLOR = "#c8ced6";
const GROUP_COLORS = [
  "#e4572e", "#2e86de", "#29a36a", "#f2b134", "#9b5de5", "#17becf", "#e377c2", "#8c6d46", "#b5cf3a", "#34558b",
  "#ff9f80"
];

class Surface {
  constructor(view) {
    Object.assign(this, view);
    this.rows = new Float32Array(decodeBase64(view.rows).buffer);
    this.corners = new Int32Array(decodeBase64(view.corners).buffer);
    this.count = this.rows.length / this.width;
    let column = 4;
    this.arrays = view.arrays.map(
        array => ({...array, column : (column += array.components.length || 1) - (array.components.length || 1)}));
    this.motion = this.arrays.find(array => array.moves);
    this.bounds = [ 0, 1, 2 ].map(d => rangeOf(this.map(v => this.position(v, d, 0))));
    this.size = Math.hypot(...this.bounds.map(([ low, high ]) => high - low));
    this.isFlat = this.bounds[2][0] === this.bounds[2][1];
  }

  map(valueAt) { return Float64Array.from({length : this.count}, (_, vertex) => valueAt(vertex)); }

  entry(vertex, column) { return this.rows[vertex * this.width + column]; }

  position(vertex, d, scale) {
    return this.origin[d] + this.entry(vertex, d) + (scale && scale * this.entry(vertex, this.motion.column + d));
  }

  length(vertex, array) { return Math.hypot(...[0, 1, 2].map(d => this.entry(vertex, array.column + d))); }

  patchOf(vertex) { return this.patches[this.entry(vertex, 3)]; }

  // The numbers of the materials, the mesh's groups or the boundaries that a patch belongs to.
  membersOf(patch, kind) {
    const groups = this.names.groups.length;
    if (kind === "materials") return [ patch.material ];
    return kind === "groups" ? patch.labels.filter(label => label < groups)
                             : patch.labels.filter(label => label >= groups).map(label => label - groups);
  }

  describePatch(vertex) {
    const list = kind => this.membersOf(this.patchOf(vertex), kind).map(member => this.names[kind][member]).join(", ");
    return [
      list("groups"), list("boundaries") && `boundary ${list("boundaries")}`, `material ${list("materials")}`
    ].filter(Boolean);
  }

  // Where a point of the body is drawn: it moves with the nearest vertex.
  movedPoint(point, scale) {
    const at = [ 0, 1, 2 ].map(d => point[d] ?? 0);
    if (!scale) return at;
    const gaps = this.map(v => Math.hypot(...at.map((x, d) => this.position(v, d, 0) - x)));
    const nearest = gaps.indexOf(rangeOf(gaps)[0]);
    return at.map((x, d) => x + scale * this.entry(nearest, this.motion.column + d));
  }

  // Each has a title, and either the value at a vertex or the kind of group.
  colorings() {
    const isDrawn = component => !this.isFlat || component === "zz" || !component.includes("z");
    const fields = this.arrays.flatMap(
        array => [array.components.length === 0 &&
                      {title : array.name, valueAt : (surface, v) => surface.entry(v, array.column), isWhole : true},
                  array.components.length === 3 && {
                    title : `${array.name} magnitude`,
                    valueAt : (surface, v) => surface.length(v, array),
                    isWhole : true
                  },
                  ...array.components.map((name, c) => isDrawn(name) && {
                    title : `${array.name} ${name}`,
                    valueAt : (surface, v) => surface.entry(v, array.column + c)
                  })].filter(Boolean)
                     .map(coloring => ({...coloring, array})));
    const kinds = [ "groups", "boundaries", "materials" ].filter(kind => this.names[kind].length > 0);
    return [...fields, ...kinds.map(kind => ({title : kind === "groups" ? "the mesh's groups" : kind, kind})) ];
  }

  // For each patch, the most particular of its groups of that kind; or the one that is picked out; or -1.
  groupsOfPatches(kind, picked) {
    const sizes = new Map();
    for (const member of this.patches.flatMap(patch => this.membersOf(patch, kind)))
      sizes.set(member, (sizes.get(member) ?? 0) + 1);
    const choose = members => members.filter(member => picked === null || member === picked)
                                  .sort((a, b) => sizes.get(a) - sizes.get(b) || b - a)[0] ??
                              -1;
    return {
      present : [...sizes.keys() ].sort((a, b) => a - b),
      ofPatches : this.patches.map(patch => choose(this.membersOf(patch, kind)))
    };
  }
}

function rangeOf(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values)
    if (Number.isFinite(value)) [low, high] = [ Math.min(low, value), Math.max(high, value) ];
  return [ low, high ];
}
