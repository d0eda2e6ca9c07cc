// Renders a chatbot's portrait as a square PNG and downloads it.

import { getString } from "../shim/language.js";

const SIZE = 1080;
/** A line may break after a space, or after a Chinese character and its punctuation. */
const WORD_PATTERN = /\p{Script=Han}[\p{P}\s]*|[^ \p{Script=Han}]+ */gu;

/**
 * Draws centred, wrapped text from baseline `y`. Returns the baseline of the next line.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text @param {string} font @param {number} y
 */
function drawText(context, text, font, y) {
  context.font = `${font} system-ui, sans-serif`;
  const lines = [""], lineHeight = 1.25 * parseInt(font.split(" ").at(-1) ?? "");
  for (const word of text.match(WORD_PATTERN) ?? []) {
    if (context.measureText(lines.at(-1) + word).width > SIZE - 220) lines.push(word);
    else lines[lines.length - 1] += word;
  }
  lines.forEach((line, i) =>
    context.fillText(line.trim(), SIZE / 2, y + i * lineHeight, SIZE - 160)
  );
  return y + lines.length * lineHeight;
}

/** @param {Element} portrait */
export async function saveCard(portrait) {
  const face = /** @type {Element} */ (portrait.querySelector("svg")?.cloneNode(true));
  for (const defs of document.querySelectorAll(".sprites defs")) face.append(defs.cloneNode(true));
  for (const dimension of ["width", "height"]) face.setAttribute(dimension, "400");
  const image = new Image(), markup = new XMLSerializer().serializeToString(face);
  image.src = `data:image/svg+xml,${encodeURIComponent(markup)}`;
  await image.decode();

  const canvas = Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const gradient = context.createRadialGradient(SIZE / 2, 380, 60, SIZE / 2, 380, 620);
  gradient.addColorStop(0, "#ffe89a");
  gradient.addColorStop(1, "#fffdf7");
  Object.assign(context, {
    fillStyle: gradient,
    strokeStyle: "#6b45c9",
    lineWidth: 44,
    textAlign: "center",
    direction: document.dir,
    lang: document.documentElement.lang, // selects Chinese, not Japanese, glyph variants
  });
  context.fillRect(0, 0, SIZE, SIZE);
  context.strokeRect(0, 0, SIZE, SIZE);
  context.drawImage(image, SIZE / 2 - 200, 170);
  context.fillStyle = "#1d2742";
  drawText(context, getString("card-top"), "44px", 120);
  const nextY = drawText(context, portrait.querySelector("b")?.textContent ?? "", "bold 92px", 690);
  const quote = /** @type {Element} */ (portrait.querySelector("q"));
  const { quotes, fontStyle } = getComputedStyle(quote), [, opening, , closing] = quotes.split('"');
  drawText(context, opening + quote.textContent + closing, `${fontStyle} 48px`, nextY - 20);
  context.fillStyle = "#6b45c9";
  drawText(context, getString("card-foot"), "bold 38px", SIZE - 64);
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: "my-bot.png" })
    .click();
}
