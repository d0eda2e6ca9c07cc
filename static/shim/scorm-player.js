// Layout in an LMS's player, whose frame may start low on the page and extend below the viewport.

const THRESHOLDS = Array.from({ length: 201 }, (_, index) => index / 200);

/** Scroll the frame into view, and expose its clipped edges to the stylesheet. */
export function fitToPlayer() {
  const html = document.documentElement;
  if (parent === self) return;
  html.style.scrollMarginTop = "4rem"; // clears Moodle's fixed navigation bar
  requestAnimationFrame(() => html.scrollIntoView());
  new IntersectionObserver((entries) => {
    const { isIntersecting, intersectionRect } = entries[entries.length - 1];
    if (!isIntersecting) return;
    html.style.setProperty("--clipped-top", `${intersectionRect.top}px`);
    html.style.setProperty("--clipped-bottom", `${innerHeight - intersectionRect.bottom}px`);
  }, { threshold: THRESHOLDS }).observe(html);
}
