// Exports each page's script under the page's name.

export { chat } from "./chat.js";
export { classroom } from "./classroom.js";
export { compare } from "./compare.js";
export { homework } from "./homework.js";
export { own } from "./own.js";
export { policy } from "./policy.js";
export { rate } from "./rate.js";
export { scores } from "./scores.js";
export { story } from "./story.js";
export { teach } from "./teach.js";
