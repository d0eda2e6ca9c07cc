// Keyboard shortcuts: a key clicks the button that has it as `aria-keyshortcuts`.

/** Elements that use the arrow keys themselves, or cover the page. */
const KEY_CONSUMERS =
  "input:not([type=checkbox]), select, textarea, [contenteditable], .scrollable, [popover]:not(nav)";

/** @param {Element} element */
function isInViewport(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return height > 0 && bottom > 0 && top < innerHeight;
}

/**
 * The button for `key` in the `data-shortcut-scope` group that has focus. With focus outside every group, the
 * only such button in the viewport.
 * @param {HTMLElement} root
 * @param {Element} target
 * @param {string} key
 */
function findShortcutButton(root, target, key) {
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
  const group = target.closest("[data-shortcut-scope]");
  if (group) return group.querySelector(selector);
  if ([...document.querySelectorAll(".dialog")].some(isInViewport)) return null;
  const buttons = [...root.querySelectorAll(selector)].filter(isInViewport);
  return buttons.length === 1 ? buttons[0] : null;
}

/** @param {HTMLElement} root @param {AbortSignal} signal Removes the listener. */
export function listenForShortcuts(root, signal) {
  document.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (event.repeat && event.key === "Enter" && target.matches("button")) event.preventDefault();
    if (event.defaultPrevented || target.closest(KEY_CONSUMERS)) return;
    const button = findShortcutButton(root, target, event.key);
    if (!(button instanceof HTMLElement)) return;
    event.preventDefault();
    // A held key must not answer more than one question.
    if (!event.repeat && !button.closest("[hidden]")) button.click();
  }, { signal });
}
