// Draws a route and its markers. One SVG unit is one square, and (x, y) is a square's centre.

import { createSvg } from "./svg.js";

/** @typedef {[number, number]} Point */

const LANE_OFFSET = 0.18;
/** @type {Record<string, number>} */
const ANGLES = { N: 0, E: 90, S: 180, W: 270 };

/** @param {Point} from @param {Point} to */
const computeAngle = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]) * 180 / Math.PI;

/**
 * Returns the path's points for each square. A segment that is travelled in both directions is
 * offset to the right, so a square with a U-turn has two points.
 * @param {Point[]} squares
 * @returns {Point[][]}
 */
export function computeLanePoints(squares) {
  const edges = new Set(squares.slice(1).map((to, i) => `${squares[i]} ${to}`));
  /**
   * Indexed by step. The steps of one straight segment share an object, and so an offset.
   * @type {{ dx: number, dy: number, offset: number }[]}
   */
  const segments = [];
  squares.slice(1).forEach((to, i) => {
    const from = squares[i], dx = to[0] - from[0], dy = to[1] - from[1], previous = segments[i - 1];
    segments.push(previous?.dx === dx && previous.dy === dy ? previous : { dx, dy, offset: 0 });
    if (edges.has(`${to} ${from}`)) segments[i].offset = LANE_OFFSET;
  });
  const offsets = segments.map(({ dx, dy, offset }) => [-dy * offset, dx * offset]);
  return squares.map(([x, y], i) => {
    const [a, b] = [offsets[i - 1] ?? offsets[i] ?? [0, 0], offsets[i] ?? offsets[i - 1] ?? [0, 0]];
    if (i && `${squares[i - 1]}` === `${squares[i + 1]}`) {
      return [[x + a[0], y + a[1]], [x + b[0], y + b[1]]];
    }
    return [[x + (a[0] || b[0]), y + (a[1] || b[1])]];
  });
}

/** @param {Point[]} squares @param {string} className */
export const createRoutePath = (squares, className) =>
  createSvg("path", { class: className, d: `M${computeLanePoints(squares).flat().join("L")}` });

/** Draws a `RouteLine` view with direction arrows, wall contacts and turns. @param {any} view */
export function createMarkedRoute({ squares, wall_contacts, turn_indices }) {
  const points = computeLanePoints(squares);
  const arrows = points.slice(1).map(([to], i) => {
    const from = /** @type {Point} */ (points[i].at(-1));
    const middle = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2];
    return createSvg("path", {
      class: "arrow",
      d: "M-.04-.065L.04 0-.04.065",
      transform: `translate(${middle}) rotate(${computeAngle(from, to)})`,
    });
  });
  /** @param {[number, number, string, number]} contact */
  const createContactMarker = ([x, y, side, visitCount]) => {
    const offset = -0.385 - visitCount * 0.16;
    const transform = `translate(${x} ${y}) rotate(${ANGLES[side]}) translate(0 ${offset})`;
    const d = "M-.24 0l.12-.1.12.1.12-.1.12.1";
    return createSvg("path", { class: "wall-contact", d, transform });
  };
  /** @param {number} index */
  const createTurnMarker = (index) => {
    const [a, b = a] = points[index], cx = (a[0] + b[0]) / 2, cy = (a[1] + b[1]) / 2;
    return createSvg("circle", { class: "turn-marker", cx, cy, r: 0.16 });
  };
  const contacts = wall_contacts.map(createContactMarker),
    turns = turn_indices.map(createTurnMarker);
  return createSvg("g", {}, ...contacts, createRoutePath(squares, "route"), ...arrows, ...turns);
}
