// Loaded only in browsers that lack `popover`.

import "@oddbird/popover-polyfill";
