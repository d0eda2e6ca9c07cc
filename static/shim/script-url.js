/** True in a sandboxed frame or a local file, where scripts can load only from data: URLs. */
export const hasOpaqueOrigin = self.origin === "null" || location.protocol === "file:";

/** Returns a URL from which `source` can be imported. @param {string} source */
export const createScriptUrl = (source) =>
  hasOpaqueOrigin
    ? `data:text/javascript;charset=utf-8,${encodeURIComponent(source)}`
    : URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
