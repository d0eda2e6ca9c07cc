// The room widget: draws walls, routes, a policy's edge flows and animated robots as SVG.

import { computeLanePoints, createMarkedRoute, createRoutePath } from "./route.js";
import { createSvg } from "./svg.js";

/** @typedef {import("./route.js").Point} Point */

const STEP_DURATION_MS = 190;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {string} name @param {Point} square */
function createSprite(name, [x, y]) {
  const element = createSvg("g", {}, createSvg("use", { href: `#${name}` }));
  element.style.transform = `translate(${x}px, ${y}px)`;
  return element;
}

/** Returns the squares whose character is in `symbols`. @param {string[]} rows @param {string} symbols */
const findSquares = (rows, symbols) =>
  rows.flatMap((row, y) =>
    [...row].flatMap((cell, x) => symbols.includes(cell) ? [/** @type {Point} */ ([x, y])] : [])
  );

/** @param {Point[]} squares */
const formatTilePath = (squares) =>
  squares.map(([x, y]) => `M${x - 0.5} ${y - 0.5}h1v1h-1z`).join("");

/** Draws the empty room, with its outer wall cropped to a thin border. @param {string[]} rows */
function createRoomSvg(rows) {
  const floor = findSquares(rows, ".RB=");
  const xs = floor.map(([x]) => x), ys = floor.map(([, y]) => y), margin = 0.8;
  const x = Math.min(...xs) - margin, y = Math.min(...ys) - margin;
  const width = Math.max(...xs) + margin - x, height = Math.max(...ys) + margin - y;
  return createSvg(
    "svg",
    { viewBox: `${x} ${y} ${width} ${height}`, "aria-hidden": "true" },
    createSvg("rect", { class: "wall", x, y, width, height, rx: 0.32 }),
    createSvg("path", { class: "floor", d: formatTilePath(floor) }),
    createSvg("path", { class: "tile", d: formatTilePath(floor.filter(([x, y]) => (x + y) % 2)) }),
  );
}

/**
 * Animates `robot` along `route` once. Passing a squeeze ("=") adds sparks and dents.
 * @param {Element} robot @param {Point[]} route @param {string[]} rows @param {number} delay
 */
function animateRobot(robot, route, rows, delay) {
  const keyframes = computeLanePoints(route).flat().map(([x, y]) => ({
    transform: `translate(${x}px, ${y}px)`,
  }));
  const duration = reducedMotion.matches ? 0 : Math.min(route.length * STEP_DURATION_MS, 3500);
  const crashFraction = route.findIndex(([x, y]) => rows[y][x] === "=") / (route.length - 1);
  for (const animation of robot.getAnimations({ subtree: true })) animation.cancel();
  robot.replaceChildren(robot.children[0]);
  if (duration) robot.animate(keyframes, { duration, delay, endDelay: 500, fill: "backwards" });
  if (crashFraction < 0) return;
  // A dented robot stays at the end of its route. Others return to the start.
  const [sparks, dents] = ["#sparks", "#dents"].map((href) => createSvg("use", { href }));
  Object.assign(Object(robot).style, keyframes.at(-1));
  robot.append(dents, sparks);
  sparks.style.opacity = "0";
  if (!duration) return;
  const crashTime = delay + crashFraction * duration;
  dents.animate({ opacity: [0, 0] }, crashTime);
  sparks.animate({ opacity: [1, 1, 0], scale: [0.4, 1.3, 1.5] }, {
    duration: 450,
    delay: crashTime,
  });
}

/** @type {import("../shim/bind.js").Widget} */
export function renderRoom(element, view, scope) {
  /** @type {string[]} */
  const rows = view.room ?? scope.room; // from the view itself, or else from its section
  const roomSvg = createRoomSvg(rows);
  for (const [x, y, toX, toY, flow] of view.edge_flows ?? []) {
    const width = 0.42 * Math.min(flow, 1) ** 0.7;
    roomSvg.append(
      createSvg("path", { class: "flow", d: `M${x} ${y}L${toX} ${toY}`, "stroke-width": width }),
    );
  }
  const reference = view.reference_route;
  if (reference) roomSvg.append(createRoutePath(reference.squares, "reference-route"));
  if (view.route) roomSvg.append(createMarkedRoute(view.route));
  for (const [name, symbol] of Object.entries({ squeeze: "=", bin: "B" })) {
    roomSvg.append(...findSquares(rows, symbol).map((square) => createSprite(name, square)));
  }

  /** @type {Point[][]} */
  const routes = view.robots ?? (view.route ? [view.route.squares] : []);
  const [start] = findSquares(rows, "R");
  const robots = Array.from({ length: routes.length || 1 }, () => createSprite("robot", start));
  roomSvg.append(...robots);
  element.replaceChildren(roomSvg);

  const animateRobots = () =>
    routes.forEach((route, i) => animateRobot(robots[i], route, rows, i * 280));
  if (view.autoplay) animateRobots();
  // Hovering or tapping replays the animation.
  element.onpointerenter = animateRobots;
}
