// The baseline: Pyodide's own start-up, micropip and this project's wheel, with one answer button.

import { loadPyodide } from "./pyodide.mjs";

const pyodide = globalThis.pyodide = await loadPyodide();
await pyodide.loadPackage(new URL("micropip-0.11.1-py3-none-any.whl", location.href).href);
const wheel = new URL("you_are_the_rater-0-py3-none-any.whl", location.href).href;
await pyodide.pyimport("micropip").install.callKwargs(wheel, { deps: false });
const { handle_message } = pyodide.pyimport("rater.worker.protocol");

/** @param {object[]} log */
function requestViews(log) {
  const sections = ["rate.question", "rate.model.weights"];
  const request = { sections, settings: {}, log, frames: {}, client_context: {} };
  handle_message(JSON.stringify(request));
}

requestViews([]);
document.body.innerHTML = "<button data-testid=choose-a>A</button><p data-testid=answer-count>";
document.querySelector("button").onclick = () => {
  const pair = { a: "SSSSEESEEEE", b: "EEEEEESSSSS" };
  requestViews([{ id: "1", on: "routes", type: "answer", ...pair, chose: 0 }]);
  document.querySelector("p").dataset.value = 1;
};
