// The messages that worker-client.js and ../worker.js exchange with postMessage.

import type { ErrorKind } from "./site.js";

export type PageMessage =
  | { type: "start"; assetNames: string[]; maxTouchPoints: number }
  | { type: "chunk"; assetName: string; bytes: Uint8Array }
  | { type: "end"; assetName: string }
  // `json` is a Request (protocol.d.ts). `files` are installed before Python handles it.
  | { type: "request"; json: string; files: [name: string, bytes: ArrayBuffer][] };

export type WorkerMessage =
  | { type: "ready" }
  | { type: "heartbeat" }
  | { type: "response"; json: string } // a Response (protocol.d.ts)
  | { type: "error"; kind: ErrorKind; detail: string };
