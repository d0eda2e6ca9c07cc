// The `codes` draft holds the list of the selected class. Other classes have a draft each.

/** @param {string} className */
const getDraftName = (className) => `class-codes-${className.toLowerCase()}`;

/**
 * Store the current list, and load the list of `className`.
 * @param {import("../shim/page.js").Page} page @param {string} className
 */
export function selectClass(page, className) {
  const { log } = page, currentName = log.getDraft("class-shown") ?? "";
  if (className === currentName) return;
  page.setControl(getDraftName(currentName), log.getDraft("codes") ?? "");
  page.setControl("codes", log.getDraft(getDraftName(className)) ?? "");
  page.setControl("class-shown", className);
}
