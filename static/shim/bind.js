// Binds a template's markup to a view. Values become only text or attributes, never HTML.
//
//   data-section="name"         paths inside resolve in that section's view, or in `shim` (ShimView)
//   data-text="path"            the element's text
//   data-if="path" or "!path"   hidden, and not rendered, unless the value is truthy
//   data-set="name:path ..."    attributes, or CSS variables if the name starts with --
//   data-each="path"            a copy of the <template> child for each item; `it` is the item
//   data-widget="name:path"     rendered by that widget whenever the value changes

/** @typedef {(element: HTMLElement, value: any, scope: any) => void} Widget */

/** The last input of each widget, as JSON. @type {WeakMap<Element, string>} */
const widgetInputs = new WeakMap();

/** @param {any} scope @param {string} path */
function resolvePath(scope, path) {
  const value = path.replace("!", "").split(".").reduce((parent, key) => parent?.[key], scope);
  return path.startsWith("!") ? !value : value;
}

/** @param {HTMLElement} element @param {string} name @param {any} value */
export function setAttribute(element, name, value) {
  if (name.startsWith("--")) element.style.setProperty(name, value ?? "");
  else if (value === null || value === undefined || value === false) element.removeAttribute(name);
  else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
}

/** @param {HTMLElement} element @param {any} scope @param {Record<string, Widget>} widgets */
export function bindElement(element, scope, widgets) {
  const { section, text, if: condition, set: attributes, each, widget } = element.dataset ??
    {};
  if (section) scope = scope.getSectionScope(section);
  if (condition && (element.hidden = !resolvePath(scope, condition))) return;
  for (const pair of attributes?.split(" ") ?? []) {
    const [name, path] = pair.split(":");
    setAttribute(element, name, resolvePath(scope, path));
  }
  if (text) {
    const value = String(resolvePath(scope, text) ?? "");
    if (element.textContent !== value) element.textContent = value;
  } else if (widget) {
    const [name, path] = widget.split(":");
    const value = resolvePath(scope, path);
    const input = JSON.stringify([value, scope.room]);
    if (value && widgetInputs.get(element) !== input) widgets[name](element, value, scope);
    widgetInputs.set(element, input);
  } else if (each) {
    /** @type {any[]} */
    const items = resolvePath(scope, each) ?? [];
    const template = /** @type {HTMLTemplateElement} */ (element.firstElementChild);
    while (element.children.length > items.length + 1) element.lastElementChild?.remove();
    items.forEach((it, index) => {
      if (!element.children[index + 1]) {
        element.append(document.importNode(template.content, true).children[0]);
      }
      const itemScope = Object.assign(Object.create(scope), typeof it === "object" && it, { it });
      bindElement(/** @type {HTMLElement} */ (element.children[index + 1]), itemScope, widgets);
    });
  } else {
    const isCollapsed = element instanceof HTMLDetailsElement && !element.open;
    for (const child of isCollapsed ? [element.children[0]] : element.children) {
      bindElement(/** @type {HTMLElement} */ (child), scope, widgets);
    }
  }
}
