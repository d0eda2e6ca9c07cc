// Runs each page's request in a new Pyodide that has only the page's frozen bundles, and prints
// the modules that Python tried and failed to import, by page.
// Usage: missing_imports.js WORK_DIRECTORY PYODIDE_DIRECTORY

import { loadPyodide } from "pyodide";

const [directory, indexURL] = Deno.args;
const requests = JSON.parse(Deno.readTextFileSync(`${directory}/requests.json`));
const RUN_REQUEST = `
import importlib, json, sys
from rater.worker.protocol import get_module_name, handle_message
for section in json.loads(request)["sections"]:
    importlib.import_module(get_module_name(section))
missing = []
class Recorder:
    def find_spec(name, *_): missing.append(name)
sys.meta_path.append(Recorder)
try:
    assert "views" in json.loads(handle_message(request))
except ImportError:
    pass
`;

const missingByPage = {};
for (const [page, request] of Object.entries(requests)) {
  const stdLibURL = `${directory}/stdlib`;
  const pyodide = await loadPyodide({ indexURL, packageCacheDir: directory, stdLibURL });
  for (const bundle of ["python", `python-${page}`]) {
    pyodide.pyimport("bundles").add_bundle(Deno.readFileSync(`${directory}/${bundle}`));
  }
  const scope = pyodide.toPy({ request });
  pyodide.pyimport("builtins").exec(RUN_REQUEST, scope);
  missingByPage[page] = scope.get("missing").toJs();
}
console.log(JSON.stringify(missingByPage));
