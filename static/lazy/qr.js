export { renderSVG } from "uqr";
