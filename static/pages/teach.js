import { Painter } from "../widgets/painter.js";
import { renderRoom } from "../widgets/room.js";
import { importLibrary, loadAsset } from "../shim/assets.js";
import { getString } from "../shim/language.js";
import { site } from "../shim/site.js";
import { selectClass } from "./class-lists.js";

const PREVIEW_DELAY_MS = 500;

/** @type {import("../shim/bind.js").Widget} */
async function renderQrCode(element, link) {
  try {
    const svg = (await importLibrary("qr")).renderSVG(link, { border: 4 });
    const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
    element.replaceChildren(Object.assign(new Image(), { alt: "", src }));
  } catch {
    element.textContent = getString("qr-error");
  }
}

/** @type {import("../shim/buttons.js").Action} */
function printHandout(_, button) {
  for (const element of [button.closest(".handouts"), button.closest(".handouts > *")]) {
    element?.classList.add("printing");
    addEventListener("afterprint", () => element?.classList.remove("printing"), { once: true });
  }
  print();
}

/** @param {import("../shim/page.js").Page} page @returns {import("../shim/page.js").PageScript} */
export function teach(page) {
  const { root, log, session, unmountController: { signal } } = page;
  const getPreviewWindow = () => root.querySelector("iframe")?.contentWindow;
  const painter = new Painter(
    /** @type {HTMLElement} */ (root.querySelector(".painter")),
    () => log.getDraft("brush") ?? "#",
    (text) => page.setControl("room", text),
    signal,
  );
  const here = new URL(".", location.href).href;
  if (site.format === "site") Object(root.querySelector("[name=address]")).value = here;
  let previewed = "", previewCode = "", timerId = 0;
  addEventListener("message", ({ source, data }) => {
    if (source !== getPreviewWindow() || data?.rater !== "answers") return;
    previewCode = String(data.code);
    session.refresh();
  }, { signal });

  root.querySelector(".sharing [data-page]")?.addEventListener("click", () => {
    selectClass(page, log.getDraft("class-name")?.trim() ?? "");
    // Pass a custom room in the draft: a `room` URL parameter would select another log.
    const { roomLink } = page.getView("teach.builder").links, codes = log.getDraft("codes") ?? "";
    if (roomLink && !codes.includes(roomLink)) page.setControl("codes", `${roomLink}\n${codes}`);
  });

  return {
    getClientContext: () => ({
      here,
      previewed,
      previewCode,
      defaults: JSON.stringify(site.defaults),
    }),
    optimistic: {
      "teach.builder": ({ roomRows, showSharing }) => ({
        selected: { [log.getDraft("ready-lesson") ?? ""]: true },
        showSharing: showSharing || log.getDraft("ready-lesson"),
        roomRows: session.isUpToDate && roomRows, // stale rows would overwrite the latest edits
      }),
    },
    widgets: {
      qr: renderQrCode,
      room: renderRoom,
      painter: (_, rows) => painter.show(rows),
      preview(_, url) {
        clearTimeout(timerId);
        const loadPreview = () => {
          [previewed, previewCode] = [url, ""];
          // replace() adds no history entry, so the Back button still leaves this page.
          getPreviewWindow()?.location.replace(new URL(url, location.href));
        };
        timerId = Number(setTimeout(loadPreview, timerId ? PREVIEW_DELAY_MS : 0));
      },
    },
    actions: {
      print: printHandout,
      async downloadLesson(kind, button) {
        const { preset } = page.getView("teach.builder").links;
        const status = /** @type {HTMLElement} */ (button.parentElement?.querySelector("[role]"));
        status.textContent = getString("download-progress");
        try {
          const name = [JSON.parse(preset).lang, root.lang]
            .map((language) => `${language}-shells`).find((name) => name in site.assets);
          const shells = name && JSON.parse(await (await loadAsset(name)).text());
          const file = await (await importLibrary("downloads")).BUILDERS[kind](preset, shells);
          const href = URL.createObjectURL(file);
          Object.assign(document.createElement("a"), { href, download: file.name }).click();
          status.textContent = "";
        } catch {
          status.textContent = getString("download-error");
        }
      },
      selectLesson(name, button) {
        const roomText = log.getDraft("room");
        const presets = [...root.querySelectorAll("[data-room-preset]")];
        if (roomText && !presets.some((preset) => preset.getAttribute("value") === roomText)) {
          page.setControl("own-room", roomText);
        }
        const form = JSON.parse(button.parentElement?.dataset.form ?? "{}");
        for (const control in form) page.setControl(control, form[control]);
        page.setControl("ready-lesson", name);
      },
      resizeRoom: (delta) =>
        painter.resize(.../** @type {[number, number]} */ (delta.split(",").map(Number))),
    },
  };
}
