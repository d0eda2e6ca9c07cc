"""All code that depends on Pyodide's internals, and the check that pins its version.

version.py    fails the build on any other Pyodide version
stubs.py      replacements for Python modules that Pyodide imports at start-up
patches.js    replacements for browser APIs that Pyodide's loader calls in the worker
freezer.js    runs Pyodide under Deno, to trace imports and to run freezer.py
freezer.py    compiles modules to bytecode and packs them into bundles
bundles.py    imports modules from those bundles in the browser
"""
