// Talks to the server. The shape of a job's reply is described in jobs.py.

import { recall, remember } from "./session.js";

const REPORT_EVERY_MS = 60_000;

// The token lasts as long as the tab does, and no other tab can read it.
const headers = { "X-Tab": recall("token") ?? crypto.randomUUID() };
remember("token", headers["X-Tab"]);

const report = (query = "") => fetch(`api/tab${query}`, { method: "POST", headers, keepalive: true }).catch(() => {});
addEventListener("pagehide", () => report("?leaving"));
addEventListener("pageshow", (event) => event.persisted && report());
setInterval(report, REPORT_EVERY_MS);

const NEWLINE = 10;
const BUSY = 429;
const REJECTED = "The studio did not take the request: reload the page.";
const UNREACHABLE = "The studio is not answering. Check that it is still running in the terminal.";

/** An error whose message is meant for the user. */
export class Refusal extends Error {}

/** Run a job, and resolve to its result with its file as the Blob `file`. Aborting `signal` cancels it. */
export async function runJob(path, body, signal, onProgress) {
  const unreachable = () => {
    throw signal.aborted ? signal.reason : new Refusal(UNREACHABLE);
  };
  const response = await fetch(path, { method: "POST", headers, body, signal }).catch(unreachable);
  if (!response.ok) throw new Refusal(response.status === BUSY ? await response.text() : REJECTED);
  const reader = response.body.getReader();
  const read = async () => (await reader.read().catch(unreachable)).value;

  let unread = new Uint8Array();
  for (;;) {
    const end = unread.indexOf(NEWLINE);
    if (end < 0) {
      const more = (await read()) ?? unreachable();
      unread = new Uint8Array(await new Blob([unread, more]).arrayBuffer());
      continue;
    }
    signal.throwIfAborted();
    const message = JSON.parse(new TextDecoder().decode(unread.subarray(0, end)));
    unread = unread.subarray(end + 1);
    if (message.error) throw new Refusal(message.error);
    if (message.result) {
      const parts = [unread];
      for (let part; (part = await read()); ) parts.push(part);
      return { ...message.result, file: new Blob(parts) };
    }
    onProgress(message);
  }
}

/** Resolve to the address of a small copy of an uploaded photo, or to nothing if the server no longer has it. */
export async function previewOf(id) {
  const picture = await (await fetch(`api/preview/${id}`, { headers }).catch(() => null))?.blob();
  return picture?.size ? URL.createObjectURL(picture) : null;
}

/** Have the server drop all that this tab has sent. */
export async function forgetUploads() {
  await fetch("api/tab", { method: "DELETE", headers }).catch(() => {
    throw new Refusal(UNREACHABLE);
  });
}
