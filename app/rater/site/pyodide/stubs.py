"""Minimal replacements for modules that Pyodide imports at start-up and the app never uses.

The real modules (the event loop, the package loader, tracebacks and JavaScript bindings) import
much of the standard library. Each stub defines only the names that Pyodide's start-up reads.
"""

_STUB_SOURCES = {
    "asyncio/__init__.py": "class InvalidStateError(Exception): pass",
    "traceback.py": "import sys; print_exception = sys.__excepthook__",
    "pyodide/code.py": "",
    "pyodide/webloop.py": "def _initialize_event_loop(): pass",
    "pyodide/_package_loader.py": """
class Directory:
    def __str__(self): return "/usr/lib"
SITE_PACKAGES = DSO_DIR = Directory()
def init_loaded_packages(): pass
""",
    "_pyodide/docstring.py": "def get_cmeth_docstring(function): return ''",
    "_pyodide/jsbind.py": "def __getattr__(name): return None",
    "_pyodide/_base.py": """
from importlib import import_module as pyimport_impl
def eval_code(source, globals=None):
    *statements, last = source.split("; ")
    exec("; ".join(statements), globals)
    return eval(last, globals)
""",
}
# The homework page unloads modules with this attribute, so that learners import the real ones.
MODULE_STUBS = {path: f"{source}\nIS_STUB = True" for path, source in _STUB_SOURCES.items()}
