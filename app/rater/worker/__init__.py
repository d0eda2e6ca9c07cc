"""The protocol between the JavaScript shim and Python, which runs in a web worker."""
