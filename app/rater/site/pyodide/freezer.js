// Runs freezer.py in Pyodide at build time, and writes each bundle to WORK_DIRECTORY/NAME.frozen.
// Usage: deno run freezer.js WORK_DIRECTORY PYODIDE_DIRECTORY
// WORK_DIRECTORY holds sources.zip and options.json: see `run_freezer` in ../runtime.py.

import { loadPyodide } from "pyodide";

// Records the origins of the modules that start-up imports, and then of those that each bundle
// adds. Modules of the "python" bundle stay loaded, so that no later bundle repeats them.
const TRACE_IMPORTS = `
import bundles, importlib, sys
def list_origins(excluded):
    specs = [getattr(m, "__spec__", None) for name, m in sys.modules.items() if name not in excluded]
    return [spec.origin for spec in specs if spec]
origins = {"stdlib": list_origins(())}
shared = set(sys.modules)
import json
for bundle, modules in json.loads(roots_json).items():
    for module in modules: importlib.import_module(module)
    origins[bundle] = list_origins(shared)
    if bundle == "python": shared = set(sys.modules)
    for name in set(sys.modules) - shared:
        parent, _, child = name.rpartition(".")
        if parent in shared: vars(sys.modules[parent]).pop(child, None)
        del sys.modules[name]
origins_json = json.dumps(origins)
`;

const [workDirectory, indexURL] = Deno.args;
const { roots, debug } = JSON.parse(Deno.readTextFileSync(`${workDirectory}/options.json`));

const pyodide = await loadPyodide({ indexURL, packageCacheDir: workDirectory });
pyodide.FS.writeFile("/tmp/sources.zip", Deno.readFileSync(`${workDirectory}/sources.zip`));
pyodide.runPython(Deno.readTextFileSync(new URL("freezer.py", import.meta.url)));
const freezer = pyodide.globals.get("Freezer")("/tmp/sources.zip");

/** Trace imports in a second interpreter, which starts with the stubs as the browser's will. */
async function traceImports() {
  const stdLibURL = `${workDirectory}/stdlib.zip`;
  Deno.writeFileSync(stdLibURL, freezer.zip_sources().toJs());
  const tracer = await loadPyodide({ indexURL, packageCacheDir: workDirectory, stdLibURL });
  tracer.globals.set("roots_json", JSON.stringify(roots));
  tracer.pyimport("builtins").exec(TRACE_IMPORTS, tracer.globals);
  return tracer.globals.get("origins_json");
}

const bundles = roots
  ? freezer.pack_bundles(await traceImports(), debug).toJs()
  : [["stdlib", freezer.zip_precompiled_sources().toJs()]];
for (const [name, bytes] of bundles) Deno.writeFileSync(`${workDirectory}/${name}.frozen`, bytes);
