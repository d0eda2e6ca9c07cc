// Starts Pyodide from responses that are still downloading. Its loader accepts only URLs, so this
// module replaces the worker's globals that the loader calls. version.py pins the Pyodide version.

// The loader requires a lock file with its own ABI version, although no package is installed.
const EMPTY_LOCK_FILE = { info: { abi_version: "2026_0" }, packages: {} };

/**
 * @param {object} options
 * @param {Response} options.wasm pyodide.asm.wasm
 * @param {Response} options.stdlib The standard library's zip.
 * @param {Promise<any[]>} options.modules The modules pyodide.mjs and pyodide.asm.mjs.
 * @param {number} options.maxTouchPoints The page's `navigator.maxTouchPoints`.
 * @param {(kind: "wasm" | "start", error: unknown) => void} options.onFailure Receives wasm
 *   errors, which Pyodide only logs, leaving the returned promise pending.
 */
export async function loadPatchedPyodide({ wasm, stdlib, modules, maxTouchPoints, onFailure }) {
  // Pyodide reads this to detect iPadOS and avoid a crash there, but workers do not define it.
  Object.defineProperty(navigator, "maxTouchPoints", { value: maxTouchPoints });

  // Compile during the download, without waiting for Pyodide's scripts.
  const compilation = WebAssembly.compileStreaming(wasm);
  compilation.catch((error) => onFailure("wasm", error));
  WebAssembly.instantiateStreaming = async (_, imports) => {
    const module = await compilation, instance = WebAssembly.instantiate(module, imports);
    instance.catch((error) => onFailure("start", error));
    return { module, instance: await instance };
  };

  // The standard library is the only response that is read. This also disables network access.
  globalThis.fetch = () => Promise.resolve(stdlib);

  const [{ loadPyodide }, { default: createPyodideModule }] = await modules;
  return loadPyodide({
    indexURL: "file:///",
    createPyodideModule,
    lockFileContents: EMPTY_LOCK_FILE,
  });
}
