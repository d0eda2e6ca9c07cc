// A grid editor for a room, operated by mouse, touch or keyboard.

import { getString } from "../shim/language.js";

/** @type {Record<string, [number, number]>} */
const ARROW_OFFSETS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export class Painter {
  /** @type {string[][]} */
  #cells = [];
  #cursor = [1, 1];
  #dragMark = ""; // the character that the current mouse drag paints

  /**
   * @param {HTMLElement} grid
   * @param {() => string} getBrush
   * @param {(text: string) => void} onChange
   * @param {AbortSignal} signal
   */
  constructor(grid, getBrush, onChange, signal) {
    this.grid = grid;
    this.onChange = onChange;
    /** Painting a wall over a wall erases it. @param {number[]} square */
    const getMark = ([x, y]) => getBrush() === "#" && this.#cells[y][x] === "#" ? "." : getBrush();
    /** @param {string} type @param {(square: number[], event: any) => void} handler */
    const listen = (type, handler) =>
      grid.addEventListener(type, (event) => {
        const square = /** @type {HTMLElement} */ (event.target).dataset.square;
        if (square) handler(square.split(",").map(Number), event);
      });

    // A mouse paints by dragging. Touch paints by tapping, so that dragging still scrolls.
    listen("pointerdown", (square, { pointerType, button }) => {
      this.#dragMark = pointerType === "mouse" && !button ? getMark(square) : "";
      if (this.#dragMark) this.#paintCell(square, this.#dragMark);
    });
    listen(
      "pointerover",
      (square, { buttons }) => buttons && this.#dragMark && this.#paintCell(square, this.#dragMark),
    );
    listen("click", (square) => this.#dragMark || this.#paintCell(square, getMark(square)));
    addEventListener("pointerup", () => setTimeout(() => this.#dragMark = ""), { signal });
    listen("keydown", ([x, y], event) => {
      const [dx, dy] = ARROW_OFFSETS[event.key] ?? [];
      if (event.key === " " || event.key === "Enter") this.#paintCell([x, y], getMark([x, y]));
      else if (dx === undefined) return;
      else if (this.#cells[y + dy]?.[x + dx]) this.#cursor = [x + dx, y + dy];
      event.preventDefault();
      this.#renderGrid();
      /** @type {HTMLElement} */ (grid.children[this.#cursor[1]].children[this.#cursor[0]]).focus();
    });
  }

  /** @param {string[]} rows */
  show(rows) {
    this.#cells = rows.map((row) => [...row]);
    this.#renderGrid();
  }

  /**
   * Adds or removes an inner column (`dx`) or row (`dy`), keeping the robot and the bin.
   * @param {number} dx @param {number} dy
   */
  resize(dx, dy) {
    if (!this.#cells.length) return;
    /** @param {string[][]} rows */
    const orientLines = (rows) => dx ? rows[0].map((_, x) => rows.map((row) => row[x])) : rows;
    const lines = orientLines(this.#cells);
    const removableIndex = lines.slice(0, -1).findLastIndex((line) => !/[RB]/.test(line.join("")));
    if (dx + dy > 0) {
      lines.splice(-1, 0, lines[0].map((_, i, line) => i % (line.length - 1) ? "." : "#"));
    } else if (removableIndex > 0) lines.splice(removableIndex, 1);
    this.#cells = orientLines(lines);
    this.#commitChange();
  }

  /** @param {number[]} square @param {string} mark */
  #paintCell([x, y], mark) {
    if ("RB".includes(mark)) {
      this.#cells = this.#cells.map((row) => row.map((cell) => cell === mark ? "." : cell));
    } else if ("RB".includes(this.#cells[y][x])) return;
    this.#cells[y][x] = mark;
    this.#cursor = [x, y];
    this.#commitChange();
  }

  #commitChange() {
    this.#renderGrid();
    this.onChange(this.#cells.map((row) => row.join("")).join("\n"));
  }

  #renderGrid() {
    if (!this.#cells[this.#cursor[1]]?.[this.#cursor[0]]) this.#cursor = [0, 0];
    resizeChildren(this.grid, this.#cells.length, "row").forEach((row, y) =>
      resizeChildren(row, this.#cells[y].length, "gridcell").forEach((cell, x) => {
        const mark = this.#cells[y][x];
        cell.tabIndex = `${this.#cursor}` === `${x},${y}` ? 0 : -1;
        if (cell.dataset.mark === mark) return;
        Object.assign(cell.dataset, { square: `${x},${y}`, mark });
        cell.setAttribute("aria-label", getString(`square ${mark}`));
        cell.textContent = "#.".includes(mark) ? "" : mark;
      })
    );
  }
}

/** Adds or removes children until there are `count`. @param {Element} parent @param {number} count @param {string} role */
function resizeChildren(parent, count, role) {
  while (parent.children.length > count) parent.lastElementChild?.remove();
  while (parent.children.length < count) {
    parent.append(Object.assign(document.createElement("div"), { role }));
  }
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}
