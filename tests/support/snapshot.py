"""Read the results and control values that a page shows, for comparison with a frozen sample."""

from support.page_actions import wait_until_idle

READ_SNAPSHOT = """() => {
    const entries = [];
    for (const element of document.querySelectorAll("main [data-testid]")) {
        const { testid, value, features, reply, kind } = element.dataset;
        const result = value === undefined ? features ?? reply ?? kind : (+value).toFixed(4);
        if (result !== undefined && element.checkVisibility()) entries.push([testid, result]);
    }
    for (const control of document.querySelectorAll("main :is(input, select, textarea)[name]")) {
        const { name, type, value, checked } = control;
        if (type === "radio" && !checked) continue;
        entries.push([`control:${name}`, type === "checkbox" ? String(checked) : value]);
    }
    return Object.fromEntries(entries);
}"""


def read_snapshot(page):
    """Return visible results by test id, and control values by `control:NAME`."""
    return wait_until_idle(page).locator("html").evaluate(READ_SNAPSHOT)
